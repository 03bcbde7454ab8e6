package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

// Detector finds HotSpot.
var Detector = unwind.Detector{Symbol: "gHotSpotVMStructs", Detect: Detect}
