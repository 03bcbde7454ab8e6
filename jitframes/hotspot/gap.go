package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

// A thread's anchor records its last Java frame. A call back into Java saves the anchor and clears it.

// callWrapperSlot is where the call stub keeps the JavaCallWrapper that has saved the anchor.
const callWrapperSlot = -6 * wordSize

// Resume implements unwind.Resumer.
func (r *runtime) Resume(stack unwind.StackRest, inner unwind.Activation) (unwind.Resumption, bool) {
	if r.tables == nil && r.start() != nil {
		return unwind.Resumption{}, false
	}
	in := r.reader()
	anchor := r.anchorAfter(in, stack, inner)
	if anchor == 0 {
		return unwind.Resumption{}, false
	}
	found := unwind.Resumption{
		PC: in.pointer(anchor, "JavaFrameAnchor::_last_Java_pc"),
		SP: in.pointer(anchor, "JavaFrameAnchor::_last_Java_sp"),
	}
	if fp := in.pointer(anchor, "JavaFrameAnchor::_last_Java_fp"); fp >= found.SP && stack.Contains(fp) {
		found.FP = fp
	}
	// The anchor has no pc, or one near the call. The call's own is just below sp, unless sp was aligned.
	if ret := in.Word(found.SP - wordSize); found.PC == 0 || r.followsCallNear(ret, found.PC) {
		found.PC = ret
	}
	return found, in.Err() == nil && found.PC != 0
}

// anchorAfter returns the anchor that records the Java frame beyond inner, or zero.
func (r *runtime) anchorAfter(in reader, stack unwind.StackRest, inner unwind.Activation) addr {
	if f, ok := inner.(*frame); ok && f.kind == callStubFrame {
		return in.at(in.Word(f.fp.Add(callWrapperSlot)), "JavaCallWrapper::_anchor")
	}
	for _, thread := range r.javaThreads() {
		if thread.stack.contains(stack.Low) {
			return in.at(thread.addr, "JavaThread::_anchor")
		}
	}
	return 0
}

// followsCallNear reports whether ret is a return address in the same blob as pc.
func (r *runtime) followsCallNear(ret, pc addr) bool {
	b, err := r.blobAt(pc)
	if err != nil || !b.code.contains(ret) {
		return false
	}
	_, ok := unwind.FollowsCall(r.space, ret)
	return ok
}
