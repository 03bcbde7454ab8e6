package hotspot

import (
	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/java"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

const (
	runtimeName = "hotspot"
	wordSize    = target.WordSize
)

type (
	addr = target.Addr
	span = decode.Range[addr]
)

// An index finds things by address. err says why some may be missing.
type index[T any] struct {
	decode.Index[addr, T]
	err error
}

type runtime struct {
	space  *object.Space
	mem    *target.Memory
	code   machine.Code
	module *object.Module
	conv   *convention

	// tables is nil until the JVM has started. From then on these stay the same.
	tables  *vm.Tables
	heap    *heap.Heap
	values  *java.Values
	version string
	// reserved is the address range of the code cache.
	reserved span
	// enter is nil until it has been found. The JVM never frees or moves that code.
	enter *enterCode
	// rehearsed is kept from a rehearsal to the next listing of virtual threads.
	rehearsed *greenList
	// These check what they keep from earlier stops.
	byIdentity  threadFinder[unwind.Owner]
	byID        threadFinder[int]
	byLockStack threadFinder[addr]

	// The rest holds for one stop.
	attempt    target.Memo[error]
	codeHeaps  target.Memo[*index[codeHeap]]
	blobs      target.Cache[addr, *blob]
	routines   target.Cache[addr, string]
	codelets   target.Memo[*index[codeletRole]]
	safepoints target.Cache[addr, bool]
	methods    target.Cache[addr, *method]
	sites      target.Cache[site, siteCalls]
	variables  target.Cache[addr, *methodVariables]
	arguments  target.Cache[position, []variable]
	valueLists target.Cache[addr, valueList]
	oopMaps    target.Cache[addr, oopMap]
	frozen     target.Cache[addr, frozenSite]
	threads    target.Memo[*index[addr]]
	list       target.Memo[threadList]
	virtual    target.Memo[*[]heap.Object]
	// frozenLocks is by whether all virtual threads are listed.
	frozenLocks target.Cache[bool, map[addr]int]
}

// A reader adds what is known of generated code to a vm.Reader.
type reader struct{ vm.Reader }

func (r *runtime) reader() reader { return reader{r.tables.Reader(r.mem)} }

// objects adds what is known of threads and their frames to a heap.Reader.
type objects struct {
	heap.Reader
	r *runtime
}

func (r *runtime) objects() objects { return objects{r.heap.Reader(), r} }

// Detector finds HotSpot.
var Detector = unwind.Detector{Symbol: vm.TablePrefix + "Structs", Detect: detect}

func detect(space *object.Space, module *object.Module) unwind.Runtime {
	r := &runtime{space: space, mem: space.Mem, code: machine.For(space.Arch, space.Mem), module: module, conv: conventions[space.Arch]}
	if r.conv == nil {
		return &unwind.NotPorted{Space: space, Runtime: r}
	}
	return r
}

func (r *runtime) Owns(pc addr) bool {
	if r.tables == nil && (r.space.Module(pc) != nil || r.start() != nil) {
		return false
	}
	return r.reserved.Contains(pc)
}
