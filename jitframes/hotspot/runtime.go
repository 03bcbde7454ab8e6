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

	// tables is nil until the JVM has started. From then on these four stay the same.
	tables  *tables
	major   int
	version string
	// reserved is the address range of the code cache.
	reserved span
	// flags has the address of each -XX option. It is nil until one is asked for.
	flags map[string]addr
	// enter is nil until it has been found. The JVM never frees or moves that code.
	enter *enterCode
	// rehearsed is kept from a rehearsal to the next listing of virtual threads.
	rehearsed *greenList

	// The rest holds for one stop.
	attempt    target.Memo[error]
	cache      target.Memo[*codeCache]
	blobs      target.Cache[addr, *blob]
	routines   target.Cache[addr, string]
	codelets   target.Memo[[]codelet]
	safepoints target.Cache[addr, bool]
	methods    target.Cache[addr, *method]
	sites      target.Cache[site, []unwind.Call]
	format     target.Memo[*heapFormat]
	fields     target.Cache[addr, fieldList]
	classes    target.Cache[addr, *class]
	frozen     target.Cache[addr, frozenSite]
	threads    target.Memo[[]javaThread]
}

// Detect returns the runtime of the HotSpot in module, or nil if it holds none.
func Detect(space *object.Space, module *object.Module) unwind.Runtime {
	if _, found := module.Lookup(tablePrefix + "Structs"); !found {
		return nil
	}
	r := &runtime{space: space, mem: space.Mem, module: module}
	if space.Arch != target.AMD64 {
		return &unwind.NotPorted{Space: space, Runtime: r}
	}
	return r
}

func (r *runtime) Owns(pc addr) bool {
	if r.tables == nil && (r.space.Module(pc) != nil || r.start() != nil) {
		return false
	}
	return r.reserved.contains(pc)
}
