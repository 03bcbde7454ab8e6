package spidermonkey

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
)

// maxExitCall bounds the stack from an exit header down to the return address of its call.
const maxExitCall = 16 * wordSize

// Resume implements unwind.Resumer. Each activation of the JIT records its last exit header.
func (r *runtime) Resume(stack unwind.StackRest, _ unwind.Activation) (unwind.Resumption, bool) {
	if r.layout != nil {
		v := r.view()
		for _, exit := range v.activations.Exits(stack) {
			if s, ok := v.callUnder(exit, stack.Low); ok {
				return unwind.Resumption{PC: s.pc, SP: s.sp, FP: s.fp}, true
			}
		}
	}
	return unwind.Resumption{}, false
}

// callUnder returns the call to C++ for which an exit was pushed. An activation keeps
// its exit after that call has returned, so the call must still be there and fit it.
func (v *view) callUnder(exit, low addr) (site, bool) {
	own, callers := v.exitHeaders(exit)
	for sp := (exit - footerGap) &^ (target.StackAlignment - 1); sp > low && exit-sp < maxExitCall; sp -= target.StackAlignment {
		s := site{pc: v.Mem.Reader().Word(sp - wordSize), sp: sp, regs: new(target.Registers)}
		code := v.code.BlockAt(s.pc)
		if _, called := machine.For(v.code.Arch, v.Mem).CallBefore(s.pc); code == nil || !called {
			continue
		}
		// A wrapper returns through the exit. Other code pushes one within its own frame.
		isWrapper, header := code.Class == jitcode.Shared, callers
		if isWrapper {
			header = own
		}
		if v.Layout.Frames.Chained {
			s.fp = header - recordGap
			s.regs.Set(v.code.Arch.FP, s.fp)
		}
		s.regs.Set(v.code.Arch.PC, s.pc)
		s.regs.Set(v.code.Arch.SP, s.sp)
		f, l, err := v.follow(s)
		// A chained stub moves its return address, but its exit is checked against fp.
		fits := l.slot == header || f.exits && (f.borrowed || v.Layout.Frames.Chained)
		if err == nil && fits && (isWrapper || f.exits) {
			return s, true
		}
	}
	return site{}, false
}

// exitHeaders returns where an exit's header is, and that of the frame which it leaves.
func (v *view) exitHeaders(exit addr) (own, callers addr) {
	if v.Layout.Frames.Chained {
		return exit + recordGap, v.Mem.Reader().Word(exit) + recordGap
	}
	h, err := v.headerAt(exit)
	if err != nil {
		return 0, 0
	}
	return exit, h.next()
}
