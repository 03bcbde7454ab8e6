package v8

import (
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// A codeKind says which compiler made some code. It is shown as the kind of a call.
type codeKind string

const (
	baselineCode codeKind = "sparkplug"
	maglevCode   codeKind = "maglev"
	turbofanCode codeKind = "turbofan"
	regexpCode   codeKind = "regexp"
	// With --interpreted-frames-native-stack each function has a copy of the interpreter's entry.
	interpreterCode codeKind = "ignition"
	jsToWasmCode    codeKind = "JsToWasm"
	otherCode       codeKind = ""
)

// A code is generated code in the heap. The function that a frame holds does not
// lead to it, as that may since have been given other code.
type code struct {
	object, start addr
	size          int
	kind          codeKind
	// data and positions are the deoptimisation data and the position table, or
	// for baselineCode the bytecode and the table of its offsets.
	data, positions addr
}

func (c *code) contains(pc addr) bool { return c.start <= pc && pc-c.start < addr(c.size) }

type codeState struct {
	byPC       target.Cache[addr, *code]
	sites      target.Cache[site, siteCalls]
	safepoints target.Cache[addr, []safepoint]   // by the code's start
	positions  target.Cache[addr, positionTable] // likewise
	flows      target.Cache[addr, *machine.Flow] // likewise
	// By NativeModule.
	newWasm   target.Cache[addr, []wasmCode]
	wasmNames target.Cache[addr, wasmNames]
}

const (
	// An InstructionStream has a map and its Code, and soon after the instructions.
	streamCodeField = 8
	streamAlignment = 16
	// maxCodeSize bounds the search for that header.
	maxCodeSize = 8 << 20
)

// codeAt finds the code that holds pc. Builtins and WebAssembly have none.
func (r *runtime) codeAt(pc addr) (*code, bool) {
	c := r.codes.byPC.Get(r.mem, pc, func() *code {
		if c := r.codeBefore(pc); c != nil && c.contains(pc) {
			return c
		}
		return nil
	})
	return c, c != nil
}

// codeBefore steps back from pc to the nearest InstructionStream.
func (r *runtime) codeBefore(pc addr) *code {
	for end := pc &^ (streamAlignment - 1); pc-end < maxCodeSize && r.space.IsGenerated(end-1); {
		start := (end - 1) &^ (target.PageSize - 1)
		page, err := r.mem.Bytes(start, int(end-start))
		if err != nil {
			return nil
		}
		for at := len(page) - streamAlignment; at >= 0; at -= streamAlignment {
			itsMap, object := addr(binary.LittleEndian.Uint64(page[at:])), addr(binary.LittleEndian.Uint64(page[at+streamCodeField:]))
			if !itsMap.Plausible() || !object.Plausible() || !isObject(object) {
				continue
			}
			if c := r.readCode(object, start+addr(at)+heapTag); c != nil {
				return c
			}
		}
		end = start
	}
	return nil
}

// readCode reads a Code object, if it is one and owns the stream.
func (r *runtime) readCode(object, stream addr) *code {
	l, h := &r.layout.code, r.heap()
	if h.field(object, l.stream) != stream || r.typeOf(object) != l.codeType {
		return nil
	}
	c := &code{
		object:    object,
		start:     h.field(object, l.start),
		size:      int(h.U32(fieldAt(object, l.size))),
		kind:      l.kinds[int(h.U32(fieldAt(object, l.flags)))&l.kindMask],
		data:      h.field(object, l.data),
		positions: h.field(object, l.positions),
	}
	if h.Err() != nil || c.start-stream > target.PageSize {
		return nil
	}
	return c
}

// codeFunction returns the SharedFunctionInfo of the function for which code was optimised.
func (r *runtime) codeFunction(c *code) (addr, bool) {
	l, h := &r.layout.code, r.heap()
	shared := h.element(c.data, l.deoptFunction)
	if r.typeOf(shared) != l.sharedType {
		shared = h.field(shared, l.wrappedShared)
	}
	return shared, h.Err() == nil && r.typeOf(shared) == l.sharedType
}
