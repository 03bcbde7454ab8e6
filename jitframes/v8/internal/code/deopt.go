package code

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

// Elements of the deoptimisation data, and of each of its entries, in every version that has a table.
const (
	deoptTranslations = 0

	deoptEntryTranslation = 1
	deoptEntryExit        = 2
	deoptEntrySize        = 3
)

var errInlinedWasm = errors.New("inlined into script")

// deoptIndex finds the entry of the deoptimisation data that describes a site.
func (x *Index) deoptIndex(c *Code, pc addr, interrupted bool) (index int, ok bool) {
	r, offset := x.heap.Reader(), int(pc-c.Start)
	if interrupted && offset >= x.bodySize(c) {
		for index := range (r.Length(c.data) - r.Get(x.layout.Deopt.Entries)) / deoptEntrySize {
			exit := x.deoptEntry(r, c, index, deoptEntryExit)
			if r.Err() != nil || exit <= offset && offset < exit+x.exitSize {
				return index, r.Err() == nil
			}
		}
	}
	// What follows a call may be another line's, so an interrupted instruction must be the call itself.
	if !interrupted {
		offset++
	} else if here := x.builtins.Instructions.Decode(pc, nil); here.Control == isa.Call {
		offset = int(here.Next - c.Start)
	} else {
		return 0, false
	}
	for _, p := range x.safepoints.Get(x.mem, c.Start, func() []safepoint { return readSafepoints(r.Reader, x.layout, c.Start+c.Size, c.Kind) }) {
		if p.returnTo == offset || p.trampoline == offset {
			return p.deoptIndex, true
		}
	}
	return 0, false
}

// bodySize is how much of the code precedes its calls of the deoptimiser.
func (x *Index) bodySize(c *Code) int {
	r := x.heap.Reader()
	if size := heap.SmiValue(r.Element(c.data, r.Get(x.layout.Deopt.Exits))); size > 0 {
		return size
	}
	return int(c.Size)
}

func (x *Index) deoptEntry(r heap.Reader, c *Code, index, field int) int {
	return heap.SmiValue(r.Element(c.data, r.Get(x.layout.Deopt.Entries)+index*deoptEntrySize+field))
}

// literal returns one of the objects to which optimised code refers, weakly.
func (x *Index) literal(r heap.Reader, c *Code, index int) addr {
	return heap.Strong(r.Element(r.Element(c.data, r.Get(x.layout.Deopt.Literals)), index))
}

func (x *Index) functionLiteral(r heap.Reader, c *Code, index int) addr {
	return r.Expect(x.literal(r, c, index), x.layout.Type.Shared, "the description of a function")
}

// translatedSite lists the calls that the deoptimiser would rebuild.
func (x *Index) translatedSite(c *Code, index int) (found Site) {
	const offsetOperand, functionOperand = 0, 1
	r := x.heap.Reader()
	frames, err := decodeTranslation(r.ByteArray(r.Element(c.data, deoptTranslations)), x.deoptEntry(r, c, index, deoptEntryTranslation), x.layout.Opcodes)
	r.Fail(err)
	for i, frame := range slices.Backward(frames) {
		if frame.role == layout.OpStubFrame || frame.role == layout.OpArgumentsFrame {
			continue
		}
		var call unwind.Call
		var state State
		switch f := x.heap.Function(x.functionLiteral(r, c, frame.signed(functionOperand))); frame.role {
		case layout.OpScriptFrame:
			state = stateOf(c, frames[:i+1], r.FormalCount(f.Shared))
			state.Place = x.BytecodePlace(f.Shared, frame.signed(offsetOperand))
			call = f.CallAt(c.Kind, state.Place)
		case layout.OpBuiltinFrame:
			if !f.IsVisible() {
				continue
			}
			call = f.Call(BuiltinKind)
		case layout.OpWasmFrame:
			call = f.Call(Wasm)
			call.Doubt(unwind.Line, errInlinedWasm)
		}
		found.Calls, found.States = append(found.Calls, call), append(found.States, state)
	}
	if len(found.Calls) == 0 {
		r.Fail(errBadTranslation)
	}
	if r.Err() != nil {
		return Site{Err: r.Err()}
	}
	return found
}

// stateOf picks the closure, receiver, arguments and context of the last of frames, with which
// its values start. count is that of its formals, with the receiver.
func stateOf(c *Code, frames []translatedFrame, count int) (state State) {
	last := len(frames) - 1
	ops := frames[last].values
	if count < 1 || count+1 >= len(ops) {
		return state
	}
	state.Context = Value{c, ops[1+count].role, ops[1+count].signed(0)}
	if ops = ops[:1+count]; last > 0 && frames[last-1].role == layout.OpArgumentsFrame {
		ops = frames[last-1].values
	}
	if len(ops) < 2 {
		return state
	}
	for _, op := range ops {
		state.Values = append(state.Values, Value{c, op.role, op.signed(0)})
	}
	return state
}

// mayInlineBuiltins reports whether a builtin that V8's traces show, such as forEach, may be running
// within some code. Positions leave those out, but the code refers to each so that it can rebuild its frame.
func (x *Index) mayInlineBuiltins(c *Code) (may bool) {
	const maxLiterals = 1 << 16
	fault := x.mem.Probe(func() {
		r := x.heap.Reader()
		count := r.Length(r.Element(c.data, r.Get(x.layout.Deopt.Literals)))
		may = count > maxLiterals
		for i := 0; i < count && !may && r.Err() == nil; i++ {
			if literal := x.literal(r, c, i); literal.Plausible() && x.heap.Is(literal, x.layout.Type.Shared) {
				f := x.heap.Function(literal)
				may = f.IsBuiltin() && f.IsVisible() || f.IsUnreadable()
			}
		}
	})
	return may || fault != nil
}
