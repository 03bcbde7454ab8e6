package hotspot

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	runtimeName = "hotspot"
	wordSize    = target.WordSize
)

type addr = target.Addr

type runtime struct {
	space  *object.Space
	mem    *target.Memory
	module *object.Module

	// tables is nil until the JVM has started. From then on it, major and reserved stay the same.
	tables *tables
	major  int
	// reserved is the address range of the code cache.
	reserved span
	attempt  target.Cache[struct{}, error]

	cache target.Cache[struct{}, *codeCache]
	blobs target.Cache[addr, *blob]

	names   namesState
	special specialState
	stops   stopState
}

// Detect returns the runtime of the HotSpot in module, or nil if it holds none.
func Detect(space *object.Space, module *object.Module) unwind.Runtime {
	if _, found := module.Lookup(tablePrefix + "Structs"); !found || space.Arch != target.AMD64 {
		return nil
	}
	return &runtime{space: space, mem: space.Mem, module: module}
}

// started reports whether the JVM has a code cache, and reads its tables once it has.
// Before that they may not be filled in.
func (r *runtime) started() bool {
	if r.tables == nil {
		_ = r.attempt.Get(r.mem, struct{}{}, r.start)
	}
	return r.tables != nil
}

func (r *runtime) start() error {
	t, err := readTables(r.mem, r.module)
	if err != nil {
		return err
	}
	in := reader{r.mem.Reader(), t}
	reserved := span{in.pointer(0, "CodeCache::_low_bound"), in.pointer(0, "CodeCache::_high_bound")}
	major := in.int(0, "Abstract_VM_Version::_vm_major_version")
	if in.Err() == nil && reserved.start != 0 && reserved.end != 0 {
		r.tables, r.reserved, r.major = t, reserved, int(major)
	}
	return in.Err()
}

func (r *runtime) Info() unwind.Info {
	return unwind.Info{Name: runtimeName, Module: r.module.Path}
}

func (r *runtime) Owns(pc addr) bool {
	if r.tables == nil && (r.space.Module(pc) != nil || !r.started()) {
		return false
	}
	return r.reserved.contains(pc)
}
