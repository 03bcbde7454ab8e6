package ghc

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// maxArgumentWords bounds the arguments and results that may lie above Sp, before a frame.
const maxArgumentWords = 64

// callerOfEndless finds the caller of code that never jumps away, such as an endless loop.
//
// GHC moves Sp only to make a frame or to leave. So such code has Sp where its
// procedure was entered or last returned to, and nothing stale lies above: only
// arguments, then the frame that was returned to, if any, and then the caller's.
func (r *runtime) callerOfEndless(regs target.Registers, top chunk, now target.Addr) (target.Addr, error) {
	for sp := now; sp < min(top.end, now+maxArgumentWords*word); sp += word {
		if !r.reachesEnd(top, sp) {
			continue
		}
		frame, err := r.frameAt(sp)
		if err == nil && r.runsInto(frame.ret, sp, regs) {
			sp = frame.end
		}
		return sp, err
	}
	return 0, errNoFrame
}

// runsInto reports whether the code at a return point, with Sp at its frame, comes to
// the next jump of a stop with the same Sp as that. The frame is then the stopped code's own.
func (r *runtime) runsInto(ret, sp target.Addr, stop target.Registers) bool {
	next := machine.First(r.space.Arch, r.space.Mem, stop, machine.AllEvents)
	if next == nil {
		return false
	}
	want, _ := next.Regs.Get(r.regSp)
	var regs target.Registers
	regs.Set(r.space.Arch.PC, ret)
	regs.Set(r.space.Arch.SP, next.SP())
	regs.Set(r.regSp, sp)
	for sim := range machine.Simulate(r.space.Arch, r.space.Mem, regs, next.Event) {
		if got, known := sim.Regs.Get(r.regSp); sim.PC == next.PC && known && got == want {
			return true
		}
	}
	return false
}
