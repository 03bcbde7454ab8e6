package hotspot

import (
	"cmp"

	"github.com/jitbt/jitbt/internal/unwind"
)

// javaThreads finds the JavaThread of each platform thread by its stack.
func (r *runtime) javaThreads() *index[addr] {
	return r.threads.Get(r.mem, func() *index[addr] {
		in, threads := r.reader(), new(index[addr])
		for _, thread := range r.threadList().threads {
			base, size := in.Pointer(thread, "JavaThread::_stack_base"), in.Int(thread, "JavaThread::_stack_size")
			if in.Err() != nil {
				break
			}
			threads.Add(base.Add(-size), base, thread)
		}
		threads.err = cmp.Or(in.Err(), r.threadList().err)
		return threads
	})
}

// anchor reads the JavaFrameAnchor of owner, in which a thread records its last Java frame
// before it calls native code. A call back into Java saves it in a JavaCallWrapper, and clears it.
func (in reader) anchor(owner addr, field string) unwind.Resumption {
	at := in.At(owner, field)
	return unwind.Resumption{
		PC: in.Pointer(at, "JavaFrameAnchor::_last_Java_pc"),
		SP: in.Pointer(at, "JavaFrameAnchor::_last_Java_sp"),
		FP: in.Pointer(at, "JavaFrameAnchor::_last_Java_fp"),
	}
}

// FindRegisters implements unwind.RegisterFinder. After a fault fp stays unknown, and a step that needs it says so.
func (r *runtime) FindRegisters(at *unwind.Frame) {
	if fp := r.space.Arch.FP; !at.Interrupted && !at.Regs.Known().Has(fp) {
		r.mem.Probe(func() {
			if thread, found := r.javaThreads().Find(at.SP); found {
				if last := r.reader().anchor(thread.Value, "JavaThread::_anchor"); last.SP == at.SP && last.FP > last.SP && thread.Contains(last.FP) {
					at.Regs.Set(fp, last.FP)
				}
			}
		})
	}
}

// Resume implements unwind.Resumer.
func (r *runtime) Resume(stack unwind.StackRest, inner unwind.Activation) (last unwind.Resumption, found bool) {
	if r.start() != nil {
		return last, false
	}
	in := r.reader()
	if f, ok := inner.(*frame); ok && f.kind == callStubFrame {
		last = in.anchor(in.Word(f.fp.Add(r.conv.callWrapperSlot)), "JavaCallWrapper::_anchor")
	} else if thread, ok := r.javaThreads().Find(stack.Low); ok {
		last = in.anchor(thread.Value, "JavaThread::_anchor")
	}
	if last.FP < last.SP || !stack.Contains(last.FP) {
		last.FP = 0
	}
	// The anchor has no pc, or one near the call. The call's own is just below sp, unless sp was aligned.
	if ret := in.Word(last.SP - wordSize); last.PC == 0 || r.followsCallNear(ret, last.PC) {
		last.PC = ret
	}
	return last, in.Err() == nil && last.PC != 0
}

// followsCallNear reports whether ret is a return address in the same blob as pc.
func (r *runtime) followsCallNear(ret, pc addr) bool {
	b, err := r.blobAt(pc)
	if err != nil || !b.code.Contains(ret) {
		return false
	}
	_, ok := unwind.FollowsCall(r.space, ret)
	return ok
}
