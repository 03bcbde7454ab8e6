package ghc

import "github.com/jitbt/jitbt/internal/unwind"

// Detector finds GHC's runtime system.
var Detector = unwind.Detector{Symbol: "hs_init_ghc", Mark: `[("GHC RTS", "YES")`, Detect: Detect}
