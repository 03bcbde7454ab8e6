// Package code finds V8's code by address, and says which calls an instruction in it stands for.
//
// Builtins lie in one blob (blob.go). Other code has a Code object in the heap, with tables
// of its own. Ignition's and Sparkplug's lead to a place in the bytecode (bytecode.go).
// Optimised code has a translation for each call (deopt.go), and elsewhere positions (inlined.go).
package code

import (
	"encoding/binary"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

type addr = target.Addr

// The kinds of code, which are shown as the kinds of calls.
const (
	Sparkplug = "sparkplug"
	Maglev    = "maglev"
	Turbofan  = "turbofan"
	Regexp    = "regexp"
	// With --interpreted-frames-native-stack each function has a copy of Ignition's entry.
	Ignition = "ignition"
	JSToWasm = "JsToWasm"
	// These two have no Code in the heap.
	BuiltinKind = "builtin"
	Wasm        = "wasm"
)

// A Code is generated code in the heap. The function that a frame holds does not
// lead to it, as that may since have been given other code.
type Code struct {
	Object, Start, Size addr
	// Kind is empty for code that runs no function.
	Kind string
	// data and positions are the deoptimisation data and the position table, or
	// for Sparkplug the bytecode and the table of its offsets.
	data, positions addr
}

// An Index finds code, and keeps what has been read of it at this stop.
type Index struct {
	heap     *heap.Heap
	builtins *Builtins
	mem      *target.Memory
	layout   *layout.Layout
	// exitSize is that of one call of the deoptimiser.
	exitSize int

	sizes      *bytecodeSizes
	byPC       target.Cache[addr, *Code]
	bytecodes  target.Cache[addr, *bytecode]
	sites      target.Cache[site, Site]
	safepoints target.Cache[addr, []safepoint]   // by the code's start
	positions  target.Cache[addr, PositionTable] // likewise
	flows      target.Cache[addr, *machine.Flow] // likewise
}

// NewIndex takes the size of a call of the deoptimiser on this architecture.
func NewIndex(h *heap.Heap, builtins *Builtins, deoptExitSize int) *Index {
	return &Index{heap: h, builtins: builtins, mem: h.Space.Mem, layout: h.Layout, exitSize: deoptExitSize}
}

const (
	// An InstructionStream has a map and its Code, and soon after the instructions.
	streamAlignment = 16
	// maxCodeSize bounds the search for that header.
	maxCodeSize = 8 << 20
)

// Err names the field, if any, for want of which no code can be found.
func (x *Index) Err() error {
	l := &x.layout.Code
	return fields.Require(x.layout.Type.Code, l.Stream, l.Start, l.Size, l.Flags, l.KindMask)
}

// At returns the code that holds pc, or the zero Code. Builtins and WebAssembly have none.
func (x *Index) At(pc addr) (*Code, bool) {
	c := x.byPC.Get(x.mem, pc, func() *Code {
		if c := x.before(pc); c != nil && pc-c.Start < c.Size {
			return c
		}
		return new(Code)
	})
	return c, c.Size != 0
}

// before steps back from pc to the nearest InstructionStream.
func (x *Index) before(pc addr) *Code {
	if !x.layout.ReadsHeap() || x.Err() != nil {
		return nil
	}
	for end := pc &^ (streamAlignment - 1); pc-end < maxCodeSize && x.heap.Space.IsGenerated(end-1); {
		start := (end - 1) &^ (target.PageSize - 1)
		page, err := x.mem.Bytes(start, int(end-start))
		if err != nil {
			return nil
		}
		for at := len(page) - streamAlignment; at >= 0; at -= streamAlignment {
			itsMap, object := addr(binary.LittleEndian.Uint64(page[at:])), addr(binary.LittleEndian.Uint64(page[at+x.layout.SlotSize:]))
			if !itsMap.Plausible() || !object.Plausible() || !heap.IsObject(object) {
				continue
			}
			if c := x.read(object, start+addr(at)+heap.Tag); c != nil {
				return c
			}
		}
		end = start
	}
	return nil
}

// read reads a Code object, if it is one and owns the stream.
func (x *Index) read(object, stream addr) *Code {
	l, r := &x.layout.Code, x.heap.Reader()
	if r.Field(object, l.Stream) != stream || !x.heap.Is(object, x.layout.Type.Code) {
		return nil
	}
	c := &Code{
		Object:    object,
		Start:     r.Word(r.At(object, l.Start)),
		Size:      addr(r.U32(r.At(object, l.Size))),
		Kind:      x.kind(int(r.U32(r.At(object, l.Flags))) & r.Get(l.KindMask)),
		data:      r.Field(object, l.Data),
		positions: r.Field(object, l.Positions),
	}
	if r.Err() != nil || c.Start-stream > target.PageSize {
		return nil
	}
	return c
}

func (x *Index) kind(number int) string {
	l := &x.layout.CodeKind
	for kind, f := range map[string]*layout.Field{
		Sparkplug: &l.Baseline, Maglev: &l.Maglev, Turbofan: &l.Turbofan, Ignition: &l.Builtin, Regexp: &l.Regexp, JSToWasm: &l.JSToWasm,
	} {
		if f.Is(number) {
			return kind
		}
	}
	return ""
}

// Function returns the SharedFunctionInfo of the function for which code was optimised.
func (x *Index) Function(c *Code) (addr, error) {
	l, r := x.layout, x.heap.Reader()
	shared := r.Element(c.data, r.Get(l.Deopt.Function))
	if !x.heap.Is(shared, l.Type.Shared) {
		shared = r.Expect(r.Field(shared, l.Deopt.Wrapped), l.Type.Shared, "the description of a function")
	}
	return shared, r.Err()
}
