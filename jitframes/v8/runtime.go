package v8

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const runtimeName = "v8"

type runtime struct {
	info   unwind.Info
	space  *object.Space
	mem    *target.Memory
	module *object.Module
	layout *layout
	blob   *blob

	names namesState
	codes codeState
	stops stopState
}

// Detect returns the runtime of the V8 in module, or nil if it holds none.
func Detect(space *object.Space, module *object.Module) unwind.Runtime {
	if _, found := module.Lookup(metadataPrefix + "SmiTag"); !found {
		return nil
	}
	read := space.Mem.Reader()
	number := func(part string) int {
		symbol, _ := module.Lookup("_ZN2v88internal7Version6" + part + "_E")
		return int(read.I32(symbol.Addr))
	}
	v := version{number("major"), number("minor")}
	return &runtime{
		info:  unwind.Info{Name: runtimeName, Version: fmt.Sprintf("%v.%d.%d", v, number("build"), number("patch")), Module: module.Path},
		space: space, mem: space.Mem, module: module,
		layout: newLayout(v, readMetadata(space.Mem, module)),
		blob:   findBlob(space.Mem, module),
	}
}

func (r *runtime) Info() unwind.Info { return r.info }

func (r *runtime) Owns(pc addr) bool {
	_, inBlob := r.blobOffset(pc)
	return inBlob || r.space.IsGenerated(pc)
}
