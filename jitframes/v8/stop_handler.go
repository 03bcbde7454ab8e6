package v8

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A runningHandler is a bytecode's handler that was stopped between calls. It
// writes its place in the bytecode to the interpreted frame only for a call, so
// what is there may be from any line that ran before.
type runningHandler struct {
	start addr
	// sp and interpreterFP bound the stack that it and the interpreted frame use.
	sp, interpreterFP addr
	// regs are those of the stop, which may be in a callee that keeps them all.
	regs target.Registers
	// top is where the handler's part of the stack ends.
	top addr
}

// noteHandler tells the next step, which unwinds the interpreted frame, of the handler at f.
func (r *runtime) noteHandler(step *unwind.Step, f *frame, found lookAheadResult) {
	handler := runningHandler{start: f.builtin.start, sp: step.Frame.SP, top: found.SP, interpreterFP: found.fp(), regs: step.Stopped}
	if found.ownsFrame {
		handler.top, handler.interpreterFP = f.fp, r.mem.Reader().Word(f.fp+callerFPSlot)
	}
	f.handler = &handler
}

// placeOf finds the handler's place: a word that it holds, at which the bytecode dispatches to it.
func (r *runtime) placeOf(handler *runningHandler) (int, bool) {
	const maxSpills = 32
	place, _ := handler.regs.Get(bytecodeOffsetRegister)
	table, _ := handler.regs.Get(dispatchTableRegister)
	if r.onlyDispatchIsLeft(handler, place) {
		return int(place), true
	}
	read := r.mem.Reader()
	array := read.Word(handler.interpreterFP.Add(r.layout.bytecodeArraySlot))
	saved := addr(smiValue(read.Word(handler.interpreterFP.Add(r.layout.bytecodeOffsetSlot))))
	held := []addr{place, table}
	for slot := handler.top - wordSize; slot >= handler.sp && len(held) < maxSpills; slot -= wordSize {
		held = append(held, read.Word(slot))
	}
	first := addr(r.layout.names.bytecode.bytes - heapTag)
	end := first + addr(r.heap().length(array))
	for _, place := range append(held, saved) {
		if place < first || place >= end {
			continue
		}
		opcode := r.mem.Reader().U8(array + place)
		if slices.ContainsFunc(held, func(table addr) bool { return r.dispatches(table, opcode, handler.start) }) {
			return int(place), true
		}
	}
	return 0, false
}

// dispatches reports whether table is one that leads from opcode to a handler, for operands of any width.
func (r *runtime) dispatches(table addr, opcode uint8, handler addr) bool {
	const widths, opcodes = 3, 256
	for width := range addr(widths) {
		if r.mem.Reader().Word(table+(width*opcodes+addr(opcode))*wordSize) == handler {
			return true
		}
	}
	return false
}

// onlyDispatchIsLeft reports whether the handler is done, and has moved its place on to the next bytecode.
func (r *runtime) onlyDispatchIsLeft(handler *runningHandler, place addr) bool {
	end := machine.First(r.space.Arch, r.mem, handler.regs, machine.Calls|machine.Returns|machine.JumpsThrough)
	if end == nil || end.Event != machine.JumpsThrough {
		return false
	}
	next, known := end.Regs.Get(bytecodeOffsetRegister)
	callee, _ := r.builtinAt(end.Target)
	return known && next == place && roleOf(callee.name) == handlesBytecode
}
