package ghc

import (
	"errors"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// transfers are the events at which Haskell code has its registers in order.
const transfers = machine.Returns | machine.Calls | machine.Branches | machine.JumpsThrough | machine.LoadsSP

var errNoFrame = errors.New("no Haskell frame is where this code will return")

// unwindRunning finds the caller of code that was interrupted or has called C.
func (r *runtime) unwindRunning(step *unwind.Step, walk *walkState) error {
	frame := step.Frame
	resting, err := r.restingSP(frame)
	if err != nil {
		return err
	}
	frame.CFA = resting
	base, err := r.baseOf(frame)
	if err != nil {
		return err
	}
	tso, err := step.Mem.Word(base + baseCurrentTSO)
	if err != nil {
		return err
	}
	var phase callPhase
	if fault := step.Mem.TrackReadFaults(func() { phase = r.phaseOf(frame, base) }); fault != nil && phase == noSafeCall {
		return fault
	}
	if phase != noSafeCall {
		if tso, err = r.callingTSO(step, base, phase, walk); err != nil {
			return err
		}
	}
	top, err := r.chunkOf(tso)
	if err != nil {
		return err
	}
	var sp target.Addr
	if phase == noSafeCall {
		if _, err := step.Need(r.regSp); err != nil {
			return err
		}
		step.Notef("this code runs in the Haskell thread at %v; its next instructions show its caller's frame", tso)
		if fault := step.Mem.TrackReadFaults(func() { sp, err = r.callerOfRunning(frame, base, top) }); fault != nil {
			return fault // the search passes over what it cannot read, and so may have skipped frames
		}
	} else {
		step.Notef("the Haskell thread at %v is in a safe C call, and has this code's own frame on top", tso)
		var own stgFrame
		own, err = r.frameAt(top.savedSp)
		sp = own.end
	}
	if err != nil {
		return err
	}
	r.enter(walk, tso, top)
	frame.SecondCFA = sp + walk.bias
	if sp == top.end {
		// The thread has finished, and has put its result in the place of its stop frame.
		return r.returnToC(step, resting+r.stgRunSize, true)
	}
	err = r.returnTo(step, walk, sp)
	step.Set(r.regBase, base)
	return err
}

// callerOfRunning finds the newest frame that running code has not made for itself.
//
// Sp says little in the midst of code, which writes frames before it moves Sp
// and pops its own frame late. But Sp is at a frame whenever code jumps away.
func (r *runtime) callerOfRunning(frame *unwind.Frame, base target.Addr, top chunk) (target.Addr, error) {
	regs := frame.Regs
	regs.Set(r.regBase, base)
	now, _ := regs.Get(r.regSp)
	if !top.holds(now) {
		now = top.savedSp
		regs.Set(r.regSp, now)
	}
	// SpLim is written only when the registers are loaded anew or given back to C.
	// Without it and Hp, the checks for room are taken to pass.
	regs.Forget(target.SetOf(r.regSpLim, r.regHp))
	var doubtful target.Addr
	endless := true
	for sim := range machine.Simulate(r.space.Arch, r.space.Mem, regs, transfers) {
		sp, live := sim.Regs.Get(r.regSp)
		pushed := now
		switch {
		case sim.SP() < frame.CFA:
			continue
		case sim.Regs.Known().Has(r.regSpLim) || !sim.Regs.Known().Has(r.regBase):
			if sp, _ = sim.Word(top.savedSpAt()); !sim.Wrote(top.savedSpAt()) {
				pushed = sp
			}
			sim.Abandon()
		case !live || sim.Event != machine.JumpsThrough || sim.Indexed():
			continue
		}
		sp, ok := r.skipUnmade(sim, top, sp, pushed)
		if endless = false; !ok {
			continue
		}
		if sp = r.skipOwn(frame.PC, top, sp, now); r.isFinal(sim) && r.reachesEnd(top, sp) {
			return sp, nil
		} else if doubtful == 0 {
			doubtful = sp
		}
	}
	if doubtful != 0 {
		// If the stack is damaged, the walk will say where.
		return doubtful, nil
	}
	if endless {
		return r.callerOfEndless(regs, top, now)
	}
	return 0, errNoFrame
}

// isFinal reports whether a way out is sure to leave no arguments on the stack,
// as a jump to a helper that loads them may do. Those have no info table.
func (r *runtime) isFinal(sim *machine.SimState) bool {
	if sim.Event != machine.JumpsThrough || sim.Target == 0 || sim.Operand.Reg == r.regBase || sim.Regs.Known().Has(r.regSpLim) {
		return true
	}
	kind, _ := r.space.Mem.Uint(sim.Target-infoTypeBelow, 4)
	return kind != 0 && kind <= lastClosureType
}

// skipUnmade passes the frames from sp on that are yet to be written, or lie below pushed.
func (r *runtime) skipUnmade(sim *machine.SimState, top chunk, sp, pushed target.Addr) (target.Addr, bool) {
	for top.holds(sp) {
		ret, _ := sim.Word(sp)
		frame, err := r.frameOf(ret, sp)
		if words, known := sim.Word(sp + retFunSize); frame.kind == retFun && known && words < maxFrameWords {
			frame.end = sp + retFunPayload + words*word
		} else if err != nil || frame.kind == retFun {
			return 0, false
		}
		if sp >= pushed && !sim.Wrote(sp) && (frame.end != top.end || frame.endsChunk()) {
			return sp, true
		}
		if sp = frame.end; sp == top.end {
			return sp, !frame.endsChunk()
		}
	}
	return 0, false
}

// skipOwn passes the frames that the code at pc has just pushed, to return to itself.
func (r *runtime) skipOwn(pc target.Addr, top chunk, sp, now target.Addr) target.Addr {
	for top.holds(sp) {
		frame, err := r.frameAt(sp)
		if err != nil || frame.kind != retSmall && frame.kind != retBig ||
			!r.justStored(r.space.Mem, pc, frame.ret, isa.Operand{Reg: r.regSp, Offset: int64(sp - now)}) {
			break
		}
		sp = frame.end
	}
	return sp
}

// reachesEnd reports whether the frames from sp on fill their chunk exactly.
func (r *runtime) reachesEnd(c chunk, sp target.Addr) bool {
	for c.holds(sp) {
		frame, err := r.frameAt(sp)
		if err != nil || frame.endsChunk() != (frame.end == c.end) {
			return false
		}
		sp = frame.end
	}
	return sp == c.end
}
