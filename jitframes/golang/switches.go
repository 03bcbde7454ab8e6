package golang

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// unwindSwitch is for the functions that move sp. Its rule for each holds at every instruction.
func (r *runtime) unwindSwitch(step *unwind.Step, at *place, state *walkState) error {
	frame, in := step.Frame, r.mem.Reader()
	if !r.version.Known() {
		return fmt.Errorf("the frame at %v may have changed stacks, and %w", frame.PC, errUnknownVersion)
	}
	if at.role == newThread {
		// Both threads come back from the system call. The new one goes on to a call, and the old one to a return.
		if next := machine.First(step.Arch, step.Mem, frame.Regs, machine.Returns|machine.Calls); next != nil && next.Event == machine.Calls || !frame.Interrupted {
			step.Notef("this code starts a thread, so it has no caller")
			return unwind.ErrOutermost
		}
	}
	moves, err := at.movesBefore()
	sp, isAway := frame.SP, moves == movedOnce
	switch {
	case err != nil:
		return err
	case at.role == callback:
		sp = r.callbackSP(in, sp, isAway, state)
	case moves == notMoved, at.role == systemStack && !isAway:
	case at.role == systemStack:
		sp = in.Word(r.layout().g.sp.At(in, r.switchedAt(in, sp).current))
	case at.role == mcall, at.role == moreStack:
		return r.unwindScheduler(step, at, state)
	case at.role == resumes:
		return r.unwindResume(step)
	default:
		return r.bySimulation(step)
	}
	if in.Err() != nil {
		return in.Err()
	}
	return r.byFrameSize(step, at, sp)
}

// callbackSP returns where a frame of cgocallback lies on the thread's stack. While it is away on the
// goroutine's, that is the thread's systemSP. The first word there keeps the one from before.
func (r *runtime) callbackSP(in *target.Reader, sp addr, isAway bool, state *walkState) addr {
	switch {
	case isAway && state.systemSP != 0:
		sp = state.systemSP
	case isAway:
		sp = r.threadOf(in, sp).systemSP
	default:
		list := r.threadList()
		if _, hasSet := list.bySystemSP[sp]; !hasSet {
			in.Fail(list.err)
			return sp
		}
	}
	state.systemSP = in.Word(sp)
	return sp
}

// unwindScheduler is for mcall and morestack. They leave their caller's pc and sp in its goroutine, and
// never return. Once the thread has let go of that, it may run elsewhere, and the thread's stack ends here.
func (r *runtime) unwindScheduler(step *unwind.Step, at *place, state *walkState) error {
	frame, l, in := step.Frame, r.layout(), r.mem.Reader()
	// mcall pushes the goroutine, as the argument of the function that it calls.
	sp, caller := frame.SP, addr(0)
	if _, isFirst := r.threadList().bySystemSP[sp]; !isFirst && at.role == mcall {
		sp, caller = sp+target.WordSize, in.Word(sp)
	}
	t := r.switchedAt(in, sp)
	state.systemSP = t.systemSP // while its stack is moved, a goroutine's bounds may not tell its thread
	g := t.locked               // which no other thread may run
	if g == 0 && !state.scheduled {
		g = t.current
	}
	if in.Err() == nil && g != 0 && (caller == 0 || caller == g) {
		pc, sp := in.Word(l.g.pc.At(in, g)), in.Word(l.g.sp.At(in, g))
		if state.recovering && in.Word(sp-target.WordSize) != pc {
			in.Failf("the goroutine is recovering from a panic, and has dropped the caller of the frame at %v", frame.PC)
		}
		if in.Err() == nil {
			step.Notef("the goroutine at %v has saved the caller's pc and sp", g)
			step.Set(step.Arch.PC, pc)
			step.Set(step.Arch.SP, sp)
			return nil
		}
	}
	if in.Err() != nil {
		return in.Err()
	}
	step.Notef("the thread has let go of the goroutine that called this function")
	return unwind.ErrOutermost
}

// unwindResume is for gogo, which has taken a goroutine's sp and is about to jump to its pc.
func (r *runtime) unwindResume(step *unwind.Step) error {
	jump := machine.First(step.Arch, step.Mem, step.Frame.Regs, machine.JumpsThrough)
	if jump == nil || jump.Target == 0 {
		return fmt.Errorf("the frame at %v resumes a goroutine at an unknown pc", step.Frame.PC)
	}
	step.Notef("this function is about to resume a goroutine")
	step.Set(step.Arch.PC, jump.Target)
	step.Set(step.Arch.SP, jump.SP())
	if !r.isReturnAddress(jump.Target) {
		step.InterruptCaller()
	}
	return nil
}

// isReturnAddress tells a goroutine's saved pc from the entry of one that has never run, and from where a recovery goes on.
func (r *runtime) isReturnAddress(pc addr) bool {
	if at := r.placeOf(pc); at != nil && at.start == pc {
		return false
	}
	_, follows := unwind.FollowsCall(r.space, pc)
	return follows
}
