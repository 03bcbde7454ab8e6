package hotspot

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// FindRegisters takes rbp from the anchor in which a thread records its last
// Java frame before it calls native code.
func (r *runtime) FindRegisters(at *unwind.Frame) {
	if at.Interrupted || at.Regs.Known().Has(target.RBP) {
		return
	}
	for _, thread := range r.javaThreads() {
		if !thread.stack.contains(at.SP) {
			continue
		}
		in := r.reader()
		anchor := in.at(thread.addr, "JavaThread::_anchor")
		sp, fp := in.pointer(anchor, "JavaFrameAnchor::_last_Java_sp"), in.pointer(anchor, "JavaFrameAnchor::_last_Java_fp")
		if in.Err() == nil && sp == at.SP && fp > sp && thread.stack.contains(fp) {
			at.Regs.Set(target.RBP, fp)
		}
		return
	}
}
