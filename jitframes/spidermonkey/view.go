package spidermonkey

import "github.com/jitbt/jitbt/internal/target"

// addr is an address, or an offset to add to one.
type addr = target.Addr

const wordSize = target.WordSize

// An addressSpace is what the walk needs to know of the mappings of a process.
type addressSpace interface {
	isMapped(at addr) bool
	// inEngine reports whether an address is in the engine's own module.
	inEngine(at addr) bool
	// isExecutable reports whether an address is in executable memory of no module.
	isExecutable(at addr) bool
	// codeFloor reports whether an address is in memory that may hold generated
	// code, and where that memory begins.
	codeFloor(at addr) (addr, bool)
}

// A view is the engine's state at one stop. It remembers what it has read, so it
// must be dropped when memory may have changed.
type view struct {
	addressSpace
	mem    *target.Memory
	layout *layout
	wasm   wasmState
	// readsStrings is object.Space.Values.
	readsStrings bool

	blocks    []*block                   // sorted by address
	searches  target.Cache[addr, *block] // by pc
	callees   map[addr]*callee           // by token
	scripts   map[addr]*script
	snapshots map[addr]*lazy[*snapshot] // by return address
	arguments argumentCache
	tables    map[addr][]byte                 // by the IonScript field that locates them
	live      map[addr]*lazy[*activationList] // the live activations, by context

	scriptFrames scriptFrames
}

func newView(space addressSpace, mem *target.Memory, l *layout) *view {
	return &view{
		addressSpace: space,
		mem:          mem,
		layout:       l,
		callees:      map[addr]*callee{},
		scripts:      map[addr]*script{},
		snapshots:    map[addr]*lazy[*snapshot]{},
		tables:       map[addr][]byte{},
		live:         map[addr]*lazy[*activationList]{},
		scriptFrames: scriptFrames{},
	}
}

func readBytes(r *target.Reader, at, size addr) []byte { return r.Bytes(at, int(size)) }

// readTable reads between two bounds that came from the target. Memory refuses
// a size that is negative or absurd.
func readTable(r *target.Reader, start, end addr) []byte { return readBytes(r, start, end-start) }

// lazy holds what is read from the target when first needed.
type lazy[T any] struct {
	value T
	err   error
	done  bool
}

func (l *lazy[T]) get(read func() (T, error)) (T, error) {
	if !l.done {
		l.value, l.err = read()
		l.done = true
	}
	return l.value, l.err
}

func isPointer(a addr) bool { return a.Plausible() && a%wordSize == 0 }
