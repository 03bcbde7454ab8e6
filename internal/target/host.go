package target

import (
	"cmp"
	"runtime"
)

// Host is the architecture on which jitbt itself runs.
var Host = cmp.Or(map[string]*Arch{"arm64": ARM64}[runtime.GOARCH], AMD64)
