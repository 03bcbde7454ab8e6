package v8

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/unwind"
)

// deoptExitSize is the size of one call of the deoptimiser: call [r13+disp8].
const deoptExitSize = 4

// deoptIndex finds the entry of the deoptimisation data that describes a site.
func (r *runtime) deoptIndex(c *code, at site) (index int, ok bool) {
	h, offset := r.heap(), int(at.pc-c.start)
	if at.interrupted && offset >= r.bodySize(c) {
		for index := range (h.length(c.data) - r.layout.code.deoptEntries) / deoptEntrySize {
			exit := h.deoptEntry(c, index, deoptEntryExit)
			if h.Err() != nil || exit <= offset && offset < exit+deoptExitSize {
				return index, h.Err() == nil
			}
		}
	}
	// What follows a call may be another line's, so an interrupted instruction must be the call itself.
	if !at.interrupted {
		offset++
	} else if here := machine.For(r.space.Arch, r.mem).Decode(at.pc, nil); here.Control == isa.Call {
		offset = int(here.Next - c.start)
	} else {
		return 0, false
	}
	read := func() []safepoint {
		if points := readSafepoints(h.Reader, c.start+addr(c.size), r.layout.code.safepoints[c.kind]); h.Err() == nil {
			return points
		}
		return nil
	}
	points := r.codes.safepoints.Get(r.mem, c.start, read)
	if points == nil {
		points = read() // so that each site meets any failure
	}
	i := slices.IndexFunc(points, func(p safepoint) bool { return p.returnTo == offset || p.trampoline == offset })
	if i < 0 {
		return 0, false
	}
	return points[i].deoptIndex, true
}

// bodySize is how much of the code precedes its calls of the deoptimiser.
func (r *runtime) bodySize(c *code) int {
	h := r.heap()
	if size := smiValue(h.element(c.data, r.layout.code.deoptExits)); size > 0 {
		return size
	}
	return c.size
}

func (h heap) deoptEntry(c *code, index, field int) int {
	return smiValue(h.element(c.data, h.layout.code.deoptEntries+index*deoptEntrySize+field))
}

// literal returns one of the objects to which optimised code refers, weakly.
func (h heap) literal(c *code, index int) addr {
	literal := h.element(h.element(c.data, h.layout.code.deoptLiterals), index)
	if isSmi(literal) {
		return literal
	}
	return literal &^ weakBit
}

// sharedLiteral returns a literal that must be a SharedFunctionInfo.
func (h heap) sharedLiteral(c *code, index int) addr {
	shared := h.literal(c, index)
	if h.typeOf(shared) != h.layout.code.sharedType {
		h.Failf("the code's literal %d is no function", index)
	}
	return shared
}

// translatedCalls lists the calls that the deoptimiser would rebuild.
func (r *runtime) translatedCalls(c *code, index int) (found siteCalls) {
	const offsetOperand, functionOperand = 0, 1
	h := r.heap()
	data, start := h.byteArray(h.element(c.data, deoptTranslations)), h.deoptEntry(c, index, deoptEntryTranslation)
	if h.Err() != nil {
		return siteCalls{unknown: h.Err()}
	}
	frames, err := decodeTranslation(data, start, r.layout.code.opcodes)
	if err != nil {
		return siteCalls{unknown: err}
	}
	for i, frame := range slices.Backward(frames) {
		if frame.role == opStubFrame || frame.role == opArgumentsFrame {
			continue
		}
		var call unwind.Call
		var args inlinedArgs
		switch shared := h.sharedLiteral(c, frame.signed(functionOperand)); frame.role {
		case opScriptFrame:
			call = r.callAtBytecode(shared, string(c.kind), frame.signed(offsetOperand))
			args = h.inlinedArgs(shared, frames[:i+1])
		case opBuiltinFrame:
			if !r.isVisible(shared) {
				continue
			}
			call = r.function(shared).call(builtinTier)
		case opWasmFrame:
			call = r.function(shared).call(wasmTier)
			call.DoubtIf(unwind.Line, errInlinedWasm)
		}
		found.calls, found.args = append(found.calls, call), append(found.args, args)
	}
	if len(found.calls) == 0 {
		h.Fail(errBadTranslation)
	}
	if h.Err() != nil {
		return siteCalls{unknown: h.Err()}
	}
	return found
}
