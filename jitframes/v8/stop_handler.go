package v8

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

var errOffsetNotSaved = errors.New("the interpreter holds its place in a register")

// A runningHandler is a bytecode's handler that was stopped between calls. It
// writes its offset in the bytecode to the interpreted frame only for a call, so
// what is there may be from any line that ran before.
type runningHandler struct {
	start addr
	// sp and top bound its part of the stack.
	sp, top, interpreterFP addr
	// regs are those of the stop, which may be in a callee that keeps them all.
	regs target.Registers
}

// noteHandler tells the next step, which unwinds the interpreted frame, of the handler.
func (s step) noteHandler(caller callerState) {
	s.handler = &runningHandler{start: s.builtin.Start, sp: s.Frame.SP, top: caller.sp, interpreterFP: caller.fp, regs: s.Stopped}
	if caller.ownsFrame {
		s.handler.top, s.handler.interpreterFP = caller.fp, s.word(caller.fp, callerFPSlot)
	}
}

// interpreterPlace returns where in its script an interpreted frame is.
func (f *frame) interpreterPlace() heap.Place {
	r := f.heap.Reader()
	array, err := f.bytecodeArray(f.fp)
	offset := addr(heap.SmiValue(r.Word(f.layout.Frame.BytecodeOffset.At(r.Reader, f.fp))))
	if f.stop != nil && f.stop.handler != nil {
		r.Fail(f.mem.Probe(func() { offset = f.handlerOffset(r, array, offset) }))
	}
	if err = cmp.Or(err, r.Err()); err != nil {
		return heap.Place{Err: err}
	}
	return f.code.InterpreterPlace(array, int(offset))
}

// handlerOffset finds a word that the handler holds, or else the saved one, at which the bytecode dispatches to it.
func (f *frame) handlerOffset(r heap.Reader, array, saved addr) addr {
	const maxSpills = 32
	handler := f.stop.handler
	offset, _ := handler.regs.Get(f.uses.bytecodeOffset)
	table, _ := handler.regs.Get(f.uses.dispatchTable)
	// The handler may be done, and have moved its offset on to the next bytecode.
	end := machine.First(f.space.Arch, f.mem, handler.regs, machine.Calls|machine.Returns|machine.JumpsThrough)
	if end != nil && end.Event == machine.JumpsThrough {
		next, known := end.Regs.Get(f.uses.bytecodeOffset)
		if callee, _ := f.builtins.At(end.Target); known && next == offset && callee.Role == code.HandlesBytecode {
			return offset
		}
	}
	held := []addr{offset, table}
	for slot := handler.top - wordSize; slot >= handler.sp && len(held) < maxSpills; slot -= wordSize {
		held = append(held, r.Word(slot))
	}
	first, length := r.At(0, f.layout.Bytecode.Bytes), addr(r.Length(array))
	for _, offset := range append(held, saved) {
		if offset-first < length && slices.ContainsFunc(held, func(table addr) bool { return f.dispatches(table, r.U8(array+offset)) }) {
			return offset
		}
	}
	r.Fail(errOffsetNotSaved)
	return 0
}

// dispatches reports whether a word is a table that leads from opcode to the handler, for operands of any width.
func (f *frame) dispatches(table addr, opcode uint8) bool {
	const widths, opcodes = 3, 256
	for width := range addr(widths) {
		if to, _ := f.mem.ProbeWord(table + (width*opcodes+addr(opcode))*wordSize); to == f.stop.handler.start {
			return true
		}
	}
	return false
}
