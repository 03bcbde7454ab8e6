package ghc

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// parkedRegisters starts a walk, not interrupted, of a thread that is on no OS
// thread. Having no C stack, it has a zero sp and ends at its stop frame.
func (r *runtime) parkedRegisters(tso target.Addr) (regs target.Registers, err error) {
	top, err := r.chunkOf(tso)
	if err != nil {
		return regs, err
	}
	frame, err := r.frameAt(top.savedSp)
	regs.Set(target.RIP, frame.ret)
	regs.Set(target.RSP, 0)
	regs.Set(regSp, frame.at)
	return regs, err
}

// Unwind leaves the frameType in Frame.Data. Unless that is running or stgRun,
// the pc is a return point, and regSp is the frame's address.
func (r *runtime) Unwind(step *unwind.Step) error {
	step.Frame.Data = running
	sp, _ := step.Frame.Regs.Get(regSp)
	frame, err := r.frameAt(sp)
	if err != nil {
		return err
	}
	if frame.ret == step.Frame.PC {
		step.Frame.Data, sp = frame.kind, frame.end
		if frame.kind == stopFrame {
			return unwind.ErrOutermost
		}
	}
	step.Frame.SecondCFA = sp
	step.Set(target.RSP, step.Frame.SP)
	step.Set(regSp, sp)
	return step.Load(target.RIP, sp)
}
