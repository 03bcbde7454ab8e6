package hotspot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The JVM describes its frames only at safepoints. Elsewhere a frame may be half
// built, have words pushed on it, or not exist. There the code is run ahead, on a
// copy of the registers, to a place where the caller is plain to see.

// onlyFP keeps the one register that a caller in generated code may count on.
func (r *runtime) onlyFP(c machine.CallerState) machine.CallerState {
	return c.Only(target.SetOf(r.space.Arch.FP))
}

// callerOfComplete describes the caller of a frame that will have its stated size above sp.
func callerOfComplete(sim *machine.SimState, sp addr, b *blob) machine.CallerState {
	return sim.CallerOfRecord(sp + b.frameSize - recordSize)
}

func resume(step *unwind.Step, c machine.CallerState) error {
	if step.Tracing() {
		step.Notef("not at a safepoint: the code ahead goes back to %v", c.PC)
	}
	// An adapter lowers an interpreted caller's sp, which that caller does not rely on.
	c.SP = max(c.SP, step.Frame.SP)
	step.SetCaller(c)
	return nil
}

func errNoCaller(f *frame) error {
	return fmt.Errorf("the JVM's code at %v does not show where its return address is", f.pc)
}

// isReturnAddress asks for a call before pc only in native code, since the JVM also writes return addresses by hand.
func (r *runtime) isReturnAddress(pc addr) bool {
	if r.reserved.Contains(pc) {
		_, err := r.blobAt(pc - 1)
		return err == nil
	}
	_, called := unwind.FollowsCall(r.space, pc)
	return called
}

// stopInCompiled runs a method to its next safepoint, where its frame is complete, or to its end.
func (r *runtime) stopInCompiled(step *unwind.Step, f *frame) error {
	b, in := f.blob, r.reader()
	if !f.interrupted && r.isSafepoint(b, f.pc) || slices.Contains(b.deoptHandlers, f.pc) {
		return unwind.ErrDeclined
	}
	for sim := range machine.Simulate(r.space.Arch, r.mem, step.Frame.Regs, machine.AllEvents) {
		var c machine.CallerState
		sp, leaves := sim.SP(), sim.Event == machine.Jumps && !b.code.Contains(sim.Target)
		switch {
		case !b.code.Contains(sim.PC):
		case sim.Event == machine.Calls && r.isSafepoint(b, sim.Next),
			sim.Event == machine.JumpsThrough, // a switch
			leaves && r.blobName(sim.Target) == exceptionName:
			c = callerOfComplete(sim, sp, b)
		case leaves && r.blobName(sim.Target) == deoptName:
			c = callerOfComplete(sim, sp+wordSize, b)
		case leaves, sim.Event == machine.Returns:
			c = r.onlyFP(sim.Caller())
		default:
			continue
		}
		if !r.isReturnAddress(c.PC) {
			sim.Abandon()
			continue
		}
		if c.SP-f.sp < b.frameSize && f.pc >= b.addr.Add(in.Int(b.addr, "nmethod::_stub_offset")) && in.Err() == nil {
			// The method has called a stub of its own, which leads to an interpreted callee.
			f.kind = stubFrame
		}
		return resume(step, c)
	}
	// Only the body of a method can loop for ever, or end in a trap.
	if f.pc >= b.code.Start.Add(in.Int(b.addr, "CodeBlob::_frame_complete_offset")) && in.Err() == nil {
		return unwind.ErrDeclined
	}
	return errNoCaller(f)
}

// isSafepoint reports whether a compiled method describes its frame at pc. It
// does not at calls to barriers and other leaves, around which it may push registers.
func (r *runtime) isSafepoint(b *blob, pc addr) bool {
	return r.safepoints.Get(r.mem, pc, func() bool { return r.reader().isSafepoint(b, pc) })
}

// stopInStub runs an adapter, a wrapper or a stub to its end.
func (r *runtime) stopInStub(step *unwind.Step, f *frame) error {
	b := f.blob
	for sim := range machine.Simulate(r.space.Arch, r.mem, step.Frame.Regs, machine.AllEvents) {
		var c machine.CallerState
		switch event := sim.Event; {
		case !b.code.Contains(sim.PC):
		case event == machine.Calls && b.name == safepointName:
			c = callerOfComplete(sim, sim.SP(), b)
		case event == machine.Calls && (b.name == deoptName || b.name == trapName):
			// By their second call, these have replaced the compiled caller with frames that are not filled in.
			if c = callerOfComplete(sim, sim.SP(), b); r.blobName(c.PC-1) != compiledName {
				return fmt.Errorf("the JVM is replacing a deoptimised frame at %v", f.pc)
			}
		case event == machine.Returns:
			if c = sim.Caller().Only(step.Arch.Preserved); f.kind == wrapperFrame || b.frameSize != 0 {
				c = r.onlyFP(c)
			}
		case event == machine.JumpsThrough && isAdapter(b):
			c = r.onlyFP(sim.Caller())
			if senderSP, known := sim.Regs.Get(r.conv.senderSP); known && r.blobName(sim.Target) == interpreterName {
				c.SP = senderSP
			}
		case event == machine.JumpsThrough && sim.Indexed(): // a switch
			continue
		case event == machine.JumpsThrough, event == machine.Jumps && !b.code.Contains(sim.Target):
			c = r.callerAtJump(sim)
		default:
			continue
		}
		if r.isReturnAddress(c.PC) {
			return resume(step, c)
		}
		sim.Abandon()
	}
	return errNoCaller(f)
}

// isAdapter reports whether a blob only stands between a call and its method.
func isAdapter(b *blob) bool {
	return strings.HasSuffix(b.name, "adapters") || b.name == "vtable chunks"
}

// callerAtJump is for a jump out of a stub. The return address is on top of the
// stack, unless it has just been popped to tell a handler where an exception arose.
func (r *runtime) callerAtJump(sim *machine.SimState) machine.CallerState {
	pc, _ := sim.Regs.Get(r.conv.exceptionPC)
	if popped := r.onlyFP(sim.CallerAt(sim.SP() - wordSize)); sim.Event == machine.JumpsThrough && popped.PC == pc && r.isReturnAddress(pc) {
		return popped
	}
	return r.onlyFP(sim.Caller())
}
