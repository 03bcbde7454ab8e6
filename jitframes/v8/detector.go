package v8

import "github.com/jitbt/jitbt/internal/unwind"

// Detector finds V8.
var Detector = unwind.Detector{Symbol: "v8dbg_SmiTag", Mark: "DeoptimizationEntry_Eager\x00", MinCode: 4 << 20, Detect: Detect}
