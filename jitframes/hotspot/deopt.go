package hotspot

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
)

func (in reader) deoptHandlers(method addr) (handlers []addr) {
	for _, pointer := range []string{"nmethod::_deopt_handler_begin", "nmethod::_deopt_mh_handler_begin"} {
		if in.Has(pointer) {
			handlers = append(handlers, in.Pointer(method, pointer))
		}
	}
	for _, offset := range []string{"nmethod::_deopt_handler_offset", "nmethod::_deopt_mh_handler_offset", "nmethod::_deopt_handler_entry_offset"} {
		if in.Has(offset) {
			handlers = append(handlers, method.Add(in.Int(method, offset)))
		}
	}
	return handlers
}

// restorePC gives a complete compiled frame its true pc, if it has been deoptimised.
func (r *runtime) restorePC(f *frame) {
	if in := r.reader(); slices.Contains(f.blob.deoptHandlers, f.pc) {
		f.deoptimised = true
		if pc := in.Word(f.sp.Add(in.Int(f.blob.addr, "nmethod::_orig_pc_offset"))); in.Err() == nil && f.blob.code.Contains(pc) {
			f.pc, f.interrupted = pc, false
		}
	}
}

// unpacking is a walk's place among the interpreted frames that are replacing a
// compiled one. The JVM first makes room for them all and then fills them in, so
// their slots may still hold an earlier call's method. Its vframeArray has the truth.
type unpacking struct {
	active bool
	thread addr
	// next counts from the innermost.
	next int64
}

// followUnpacking is shown each frame once that is unwound, and corrects those that are being unpacked.
func (r *runtime) followUnpacking(step *unwind.Step, f *frame) error {
	state := &f.unpacking
	if inner, ok := step.Inner.(*frame); ok {
		*state = inner.unpacking
	}
	if !state.active || f.kind != interpretedFrame {
		thread, _ := step.Frame.Regs.Get(r.conv.thread)
		*state = unpacking{active: !f.interrupted && (f.blob.name == deoptName || f.blob.name == trapName), thread: thread}
		return nil
	}
	in := r.reader()
	array := in.Pointer(state.thread, "JavaThread::_vframe_array_head")
	if state.active = array != 0 && state.next < in.Int(array, "vframeArray::_frames"); state.active {
		// The array ends with its first element.
		element := array + in.SizeOf("vframeArray") + addr(state.next-1)*in.SizeOf("vframeArrayElement")
		f.method = in.Pointer(element, "vframeArrayElement::_method")
		bytecode := in.Pointer(f.method, "Method::_constMethod") + in.SizeOf("ConstMethod")
		// The entry of a synchronized method has the index -1.
		f.bcp = bytecode.Add(max(0, in.Int(element, "vframeArrayElement::_bci")))
		f.hasLocals = false
		state.next++
	}
	if in.Err() != nil {
		f.method, f.bcp = 0, 0
		return fmt.Errorf("the frames that the JVM is deoptimising are unknown: %w", in.Err())
	}
	return nil
}
