package ghc

import (
	"bytes"
	"regexp"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const runtimeName = "ghc"

// A runtime is one copy of GHC's runtime system, and the Haskell code that uses it.
type runtime struct {
	convention
	space *object.Space
	// module holds the runtime system.
	module   *object.Module
	info     unwind.Info
	threaded bool
	// StgRun's code lies between these.
	stgRunAt, stgRunEnd target.Addr
	fields              fields

	returnPoints target.Cache[target.Addr, returnPoint]
	owned        target.Cache[target.Addr, bool]
	isHaskell    map[*object.Module]bool
	names        target.Cache[target.Addr, []unwind.Call]
}

// What "+RTS --info" prints starts with infoMarker. The version and the way in
// which the runtime was built lie within infoReach bytes of that, but a shared
// runtime keeps the version at an earlier use.
const (
	infoMarker   = `[("GHC RTS", "YES")`
	infoReach    = 256
	versionReach = 32 << 10
)

// Detector finds the module that holds GHC's runtime system.
var Detector = unwind.Detector{Symbol: "hs_init_ghc", Mark: infoMarker, Detect: detect}

func detect(space *object.Space, module *object.Module) unwind.Runtime {
	constants := module.Constants()
	at := bytes.Index(constants, []byte(infoMarker))
	if at < 0 {
		return nil
	}
	r := &runtime{space: space, module: module, isHaskell: map[*object.Module]bool{module: true}}
	version, way := describeBuild(constants[max(at-infoReach, 0):min(at+infoReach, len(constants))])
	if version == "" {
		version, _ = describeBuild(constants[max(at-versionReach, 0):at])
	}
	r.info = unwind.Info{Name: runtimeName, Version: version, Module: module.Path}
	r.threaded = way["thr"]
	r.fields.init(version)

	var ported bool
	if r.convention, ported = conventions[space.Arch]; !ported {
		return &unwind.NotPorted{Space: space, Runtime: r, Compiled: hasHaskell}
	}

	// The runtime system is linked last.
	text, start := module.Section(".text")
	code := r.stgRunCode()
	offset := bytes.LastIndex(text, code)
	if offset >= 0 {
		r.stgRunAt, r.stgRunEnd = start+target.Addr(offset), start+target.Addr(offset+len(code))
	}
	switch {
	case way["p"]:
		r.info.Unsupported = "a profiled build lays out its stacks differently"
	case offset < 0:
		r.info.Unsupported = "this build does not enter Haskell code in the known way (StgRun)"
	}
	return r
}

// describeBuild finds the version, and the parts of a way such as "rts_thr_p".
func describeBuild(constants []byte) (version string, way map[string]bool) {
	way = map[string]bool{}
	isVersion := regexp.MustCompile(`^\d+\.\d+\.\d+$`)
	for text := range bytes.SplitSeq(constants, []byte{0}) {
		if parts, ok := bytes.CutPrefix(text, []byte("rts_")); ok {
			for part := range bytes.SplitSeq(parts, []byte("_")) {
				way[string(part)] = true
			}
		} else if isVersion.Match(text) {
			version = string(text)
		}
	}
	return version, way
}

func (r *runtime) Info() unwind.Info { return r.info }

// Owns takes the code of a Haskell module that .eh_frame does not describe.
// What -g puts in .debug_frame is incomplete and partly wrong.
func (r *runtime) Owns(pc target.Addr) bool {
	return r.owned.Get(r.space.Mem, pc, func() bool {
		module := r.space.Module(pc)
		if module == nil {
			return r.adjustorAt(pc) != 0
		}
		return module.HasCode(pc) && r.holdsHaskell(module) && (r.inStgRun(pc) || !module.InEHFrame(pc))
	})
}

// holdsHaskell reports whether a module is, or links to, the runtime system.
func (r *runtime) holdsHaskell(module *object.Module) bool {
	holds, ok := r.isHaskell[module]
	if !ok {
		imports, _ := module.Section(".dynstr")
		holds = bytes.Contains(imports, []byte("\x00stg_"))
		r.isHaskell[module] = holds
	}
	return holds
}
