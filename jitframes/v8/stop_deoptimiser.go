package v8

import (
	"errors"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

var errDeoptimising = errors.New("the deoptimiser is replacing a frame, and the way to its caller is not on the stack")

// unwindDeoptimiser unwinds the builtin that optimised code calls to give up. It
// makes no frame. It pushes all registers and calls C++ to make a Deoptimizer,
// pops the optimised frame into that, calls C++ again to work out the interpreter's
// frames, and pushes those. For each call it aligns sp, and keeps the old one on top.
func (r *runtime) unwindDeoptimiser(step *unwind.Step, f *frame) error {
	at := step.Frame
	f.stop = &stop{unbuilt: true}
	// Any aligned sp will do to measure the pushes.
	entry, entrySP := target.Registers{}, at.SP&^(target.PageSize-1)
	entry.Set(target.RIP, f.builtin.start)
	entry.Set(target.RSP, entrySP)
	firstCall, pushedTo := r.nextAlignedCall(entry)

	call, saved := f.pc, r.mem.Reader().Word(at.SP)
	if f.interrupted {
		call, saved = r.nextAlignedCall(at.Regs)
	}
	const longestCall = 3
	switch {
	case firstCall == 0 || call == 0:
		return errDeoptimising
	case call-firstCall < longestCall:
		step.Keep(target.SetOf(target.RBP))
		slot := saved + entrySP - pushedTo
		f.deoptimisingSP = slot + wordSize
		return step.Return(slot)
	case f.interrupted:
		return errDeoptimising
	}
	return r.unwindCopiedFrame(step, f, saved)
}

// nextAlignedCall returns the address of the next call, and the sp that is saved for it.
func (r *runtime) nextAlignedCall(regs target.Registers) (call, savedSP addr) {
	if next := machine.First(r.space.Arch, r.mem, regs, machine.Calls); next != nil {
		savedSP, _ = next.Word(next.SP())
		return next.PC, savedSP
	}
	return 0, 0
}

// unwindCopiedFrame reads the optimised frame from the Deoptimizer, to which the word at top points.
func (r *runtime) unwindCopiedFrame(step *unwind.Step, f *frame, top addr) error {
	l, tabled := deoptimiserLayouts[r.layout.version]
	read := r.mem.Reader()
	description := read.Word(read.Word(top) + l.input)
	size := read.Word(description)
	depth := f.fp - (top + wordSize - size) // of fp in the copy
	fp := description + l.content + depth
	function := read.Word(fp.Add(r.layout.functionSlot))
	if !tabled || read.Err() != nil || depth >= size || !r.isFunction(function) {
		return errDeoptimising
	}
	f.stop = &stop{function: function}
	step.Set(target.RSP, top+wordSize)
	return errors.Join(step.Load(target.RBP, fp+callerFPSlot), step.Load(target.RIP, fp+returnSlot))
}
