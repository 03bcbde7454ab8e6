package ghc

import (
	"errors"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxCallArguments bounds the bytes by which a C call lowers the machine's sp.
const maxCallArguments = 1024

var errNoStgRun = errors.New("the C stack has no StgRun frame for this Haskell code (corrupt stack?)")

func (r *runtime) inStgRun(pc target.Addr) bool { return r.stgRunAt <= pc && pc < r.stgRunEnd }

// unwindStgRun unwinds a stop in StgRun itself, whose CFI leaves out its way back.
func (r *runtime) unwindStgRun(step *unwind.Step) error {
	offset := int(step.Frame.PC - r.stgRunAt)
	for _, stage := range r.stgRunStages {
		if offset -= len(stage.code); offset < 0 {
			return r.returnToC(step, step.Frame.SP+stage.size, stage.saved)
		}
	}
	return errNoStgRun
}

// returnToC gives the frame StgRun's caller, whose return address is at slot.
func (r *runtime) returnToC(step *unwind.Step, slot target.Addr, saved bool) error {
	if ok, err := r.returnsFromStgRun(slot); err != nil {
		return err
	} else if !ok {
		return errNoStgRun
	}
	step.Notef("StgRun entered Haskell, and its return address is at %v", slot)
	step.Keep(target.SetOf(r.stgRunSaves...))
	if saved {
		for i, reg := range r.stgRunSaves {
			step.Restore(reg, slot-word*target.Addr(len(r.stgRunSaves)-i))
		}
	}
	return step.Return(slot)
}

func (r *runtime) returnsFromStgRun(slot target.Addr) (bool, error) {
	ret, err := r.space.Mem.Word(slot)
	if err != nil || !r.module.HasCode(ret) {
		return false, err
	}
	callee, _ := machine.For(r.space.Arch, r.space.Mem).CallBefore(ret)
	return callee == r.stgRunAt, nil
}

// restingSP returns the machine's sp that Haskell code has between C calls. It declines
// for native code that merely lacks CFI.
func (r *runtime) restingSP(frame *unwind.Frame) (target.Addr, error) {
	for sp := frame.SP; sp-frame.SP <= maxCallArguments; sp += word {
		found, err := r.returnsFromStgRun(sp + r.stgRunSize)
		if err != nil {
			break
		}
		if found && !r.returnsBelow(frame, sp) {
			return sp, nil
		}
	}
	// Only Haskell code leaves the C stack to its scheduler without a return.
	if r.runsThread(frame) && !r.returnsBelow(frame, frame.SP+r.stgRunSize) {
		return 0, errNoStgRun
	}
	return 0, unwind.ErrDeclined
}

// returnsBelow reports whether a frame's code returns, as C does, before its sp rises to limit.
func (r *runtime) returnsBelow(frame *unwind.Frame, limit target.Addr) bool {
	for sim := range machine.Simulate(r.space.Arch, r.space.Mem, frame.Regs, transfers) {
		if sim.SP() >= limit || sim.Event == machine.Returns {
			return sim.SP() < limit
		}
	}
	return false
}
