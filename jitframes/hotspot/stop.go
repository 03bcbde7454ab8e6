package hotspot

import (
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The JVM describes its frames only at safepoints. Elsewhere a frame may be half
// built, have words pushed on it, or not exist. There the code is run ahead, on a
// copy of the registers, to a place where the caller is plain to see.

// unwindStop steps over a frame that may not be whole, and declines one that is.
func (r *runtime) unwindStop(step *unwind.Step, f *frame) error {
	switch {
	case f.kind == interpretedFrame:
		return r.stopInInterpreter(step, f)
	case f.kind == compiledFrame:
		return r.stopInCompiled(step, f)
	case !f.interrupted && (f.kind == callStubFrame || f.blob.frameSize != 0):
		return unwind.ErrDeclined
	}
	return r.stopInStub(step, f)
}

// A caller is where the code at a stop will go back to.
type caller struct {
	pc, sp addr
	// regs holds those of its other registers that are known.
	regs target.Registers
}

// callerAt describes the caller whose return address will be at slot.
func callerAt(future *machine.Future, slot addr) caller {
	c := caller{sp: slot + wordSize, regs: future.Regs}
	c.pc, _ = future.Word(slot)
	c.regs.Forget(^target.SetOf(target.RBP))
	return c
}

// callerOfWhole describes the caller of a frame that will have its stated size above sp.
func callerOfWhole(future *machine.Future, sp addr, b *blob) caller {
	link := sp + b.frameSize - linkSize
	c := caller{sp: link + linkSize}
	c.pc, _ = future.Word(link + returnSlot)
	if fp, known := future.Word(link); known {
		c.regs.Set(target.RBP, fp)
	}
	return c
}

func (c caller) resume(step *unwind.Step) error {
	if step.Tracing() {
		step.Notef("not at a safepoint: the code ahead goes back to %v", c.pc)
	}
	step.SetFrom(&c.regs, c.regs.Known())
	step.Set(target.RIP, c.pc)
	// An adapter lowers an interpreted caller's sp, which that caller does not rely on.
	step.Set(target.RSP, max(c.sp, step.Frame.SP))
	return nil
}

func errNoWayBack(f *frame) error {
	return fmt.Errorf("the JVM's code at %v does not show where its return address is", f.pc)
}

// isReturnAddress asks for a call before pc only in native code, since the JVM also writes return addresses by hand.
func (r *runtime) isReturnAddress(pc addr) bool {
	if r.reserved.contains(pc) {
		_, err := r.blobAt(pc - 1)
		return err == nil
	}
	_, called := unwind.FollowsCall(r.space, pc)
	return called
}

// blobName is empty outside the code cache.
func (r *runtime) blobName(pc addr) string {
	if b, err := r.blobAt(pc); err == nil {
		return b.name
	}
	return ""
}

// The names of the blobs that work on their caller's frame.
const (
	exceptionBlob = "ExceptionBlob"
	deoptBlob     = "DeoptimizationBlob"
	trapBlob      = "UncommonTrapBlob"
	safepointBlob = "SafepointBlob"
)

// stopInCompiled runs a method to its next safepoint, where its frame is whole, or to its end.
func (r *runtime) stopInCompiled(step *unwind.Step, f *frame) error {
	b, in := f.blob, r.reader()
	if !f.interrupted && r.isSafepoint(b, f.pc) || b.isDeoptHandler(f.pc) {
		return unwind.ErrDeclined
	}
	for future := range machine.Follow(r.mem, step.Frame.Regs) {
		var c caller
		sp, leaves := future.SP(), future.Event == machine.Jumps && !b.code.contains(future.Target)
		switch {
		case !b.code.contains(future.PC):
		case future.Event == machine.Calls && r.isSafepoint(b, future.Next),
			future.Event == machine.JumpsThrough, // a switch
			leaves && r.blobName(future.Target) == exceptionBlob:
			c = callerOfWhole(future, sp, b)
		case leaves && r.blobName(future.Target) == deoptBlob:
			c = callerOfWhole(future, sp+wordSize, b)
		case leaves, future.Event == machine.Returns:
			c = callerAt(future, sp)
		default:
			continue
		}
		if !r.isReturnAddress(c.pc) {
			future.Abandon()
			continue
		}
		if c.sp-f.sp < b.frameSize && f.pc >= b.addr.Add(in.int(b.addr, "nmethod::_stub_offset")) && in.Err() == nil {
			// The method has called a stub of its own, which leads to an interpreted callee.
			f.kind = stubFrame
		}
		return c.resume(step)
	}
	// Only the body of a method can loop for ever, or end in a trap.
	if f.pc >= b.code.start.Add(in.int(b.addr, "CodeBlob::_frame_complete_offset")) && in.Err() == nil {
		return unwind.ErrDeclined
	}
	return errNoWayBack(f)
}

// isSafepoint reports whether a compiled method describes its frame at pc. It
// does not at calls to barriers and other leaves, around which it may push registers.
func (r *runtime) isSafepoint(b *blob, pc addr) bool {
	return r.safepoints.Get(r.mem, pc, func() bool { return r.reader().nextSafepoint(b, pc) == pc })
}

// stopInStub runs an adapter, a wrapper or a stub to its end.
func (r *runtime) stopInStub(step *unwind.Step, f *frame) error {
	b := f.blob
	for future := range machine.Follow(r.mem, step.Frame.Regs) {
		var c caller
		switch event := future.Event; {
		case !b.code.contains(future.PC):
		case event == machine.Calls && b.name == safepointBlob:
			c = callerOfWhole(future, future.SP(), b)
		case event == machine.Calls && (b.name == deoptBlob || b.name == trapBlob):
			// By their second call, these have replaced the compiled caller with frames that are not filled in.
			if c = callerOfWhole(future, future.SP(), b); r.blobName(c.pc-1) != compiledName {
				return fmt.Errorf("the JVM is replacing a deoptimised frame at %v", f.pc)
			}
		case event == machine.Returns:
			c = callerAt(future, future.SP())
			if f.kind != wrapperFrame && b.frameSize == 0 {
				c.regs = future.Regs
				c.regs.Forget(^step.Arch.Preserved)
			}
		case event == machine.JumpsThrough && passesCallOn(b):
			c = callerAt(future, future.SP())
			if senderSP, known := future.Regs.Get(senderSPRegister); known && r.codeCache().interpreter.contains(future.Target) {
				c.sp = senderSP
			}
		case event == machine.JumpsThrough && future.Indexed: // a switch
			continue
		case event == machine.JumpsThrough, event == machine.Jumps && !b.code.contains(future.Target):
			c = r.callerAtJump(future)
		default:
			continue
		}
		if r.isReturnAddress(c.pc) {
			return c.resume(step)
		}
		future.Abandon()
	}
	return errNoWayBack(f)
}

// passesCallOn reports whether a blob only stands between a call and its method.
func passesCallOn(b *blob) bool {
	return strings.HasSuffix(b.name, "adapters") || b.name == "vtable chunks"
}

// callerAtJump is for a jump out of a stub. The return address is on top of the
// stack, unless it has just been popped to tell a handler where an exception arose.
func (r *runtime) callerAtJump(future *machine.Future) caller {
	const exceptionPCRegister = target.RDX
	pc, _ := future.Regs.Get(exceptionPCRegister)
	if popped := callerAt(future, future.SP()-wordSize); future.Event == machine.JumpsThrough && popped.pc == pc && r.isReturnAddress(pc) {
		return popped
	}
	return callerAt(future, future.SP())
}
