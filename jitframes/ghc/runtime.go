package ghc

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const runtimeName = "ghc"

// A runtime is one copy of GHC's runtime system, and the Haskell code that uses it.
type runtime struct {
	space *object.Space
	// module holds the runtime system.
	module *object.Module
	info   unwind.Info

	returnPoints target.Cache[target.Addr, returnPoint]
	names        names
}

// Detect recognises the module that holds GHC's runtime system.
func Detect(space *object.Space, module *object.Module) unwind.Runtime {
	if !bytes.Contains(module.Constants(), []byte("GHC RTS\x00")) {
		return nil
	}
	return &runtime{space: space, module: module, info: unwind.Info{Name: runtimeName, Module: module.Path}}
}

func (r *runtime) Info() unwind.Info { return r.info }

func (r *runtime) Owns(pc target.Addr) bool {
	_, err := r.module.FrameEntry(pc)
	return r.module.HasCode(pc) && err != nil
}
