package hotspot

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A virtual thread runs on its carrier's stack, above a frame of enterSpecial.
// That frame starts with a ContinuationEntry, and the carrier lists those. When
// the thread goes on after parking, only its innermost frames are thawed. They
// return to a barrier, which thaws more. The barrier has no frame, so here it
// stands for the frames in the heap and for that of enterSpecial.
const (
	continuationClass   = "jdk/internal/vm/Continuation"
	continuationMethods = "jdk.internal.vm.Continuation."
	enterMethod         = continuationMethods + "enterSpecial"
	yieldMethod         = continuationMethods + "yield0"
	freezeMethod        = continuationMethods + "doYield"
)

var errInTransit = errors.New("they are being moved between stack and heap")

// An enterCode describes enterSpecial.
type enterCode struct{ method, frameSize addr }

// dropsFrames reports whether code sets sp to the thread's innermost entry, as the barrier does first.
func (r *runtime) dropsFrames(code span) bool {
	_, next := r.findAccess(code, loadOf(r.space.Arch.SP, r.conv.thread))
	return next != 0
}

// aboutToYield reports whether f is doYield, and still has its callers. The code
// ahead would mislead, since it drops them as the barrier does and returns to the carrier.
func (r *runtime) aboutToYield(f *frame) bool {
	method := r.methodAt(r.reader().Pointer(f.blob.addr, "nmethod::_method"))
	return method.name == freezeMethod && r.dropsFrames(span{Start: f.pc, End: f.blob.code.End})
}

func (r *runtime) unwindBarrier(step *unwind.Step, f *frame) error {
	entry, err := r.entryAbove(f)
	if err != nil {
		return fmt.Errorf("the carrier of this virtual thread cannot be found: %w", err)
	}
	step.Notef("the virtual thread's entry is at %v", entry)
	return unwindByRecord(step, entry+r.enter.frameSize-recordSize)
}

// entryAbove finds the ContinuationEntry that a frame of the continuation stubs belongs to.
func (r *runtime) entryAbove(f *frame) (addr, error) {
	in := r.reader()
	if r.enter == nil {
		r.enter = r.readEnter(in)
	}
	if thread, found := r.javaThreads().Find(f.sp); found && r.enter != nil {
		for below, entry := addr(0), in.Pointer(thread.Value, "JavaThread::_cont_entry"); entry > below && thread.Contains(entry); {
			if entry >= f.sp {
				return entry, nil
			}
			below, entry = entry, in.Pointer(entry, "ContinuationEntry::_parent")
		}
	}
	in.Fail(r.javaThreads().err)
	in.Failf("no thread has entered a continuation above %v", f.sp)
	return 0, in.Err()
}

// readEnter also adds three fields to the layout. enterSpecial loads the thread's
// innermost entry, and stores that and the Continuation in the new one.
func (r *runtime) readEnter(in reader) *enterCode {
	method := r.methodNamed(in, in.BootClass(continuationClass), enterMethod)
	enter := r.readBlob(in.Pointer(method, "Method::_code") - in.SizeOf("HeapBlock"))
	probe := func(name string, access func(isa.Change) bool) {
		if offset, next := r.findAccess(enter.code, access); next == 0 {
			in.Failf("this JVM enters continuations in an unknown way")
		} else if in.Err() == nil {
			in.Need(name, layout.Probe.Gives(int(offset)))
		}
	}
	in.Fail(enter.err)
	probe("JavaThread::_cont_entry", loadOf(r.conv.parentEntry, r.conv.thread))
	probe("ContinuationEntry::_parent", storeOf(r.conv.parentEntry, r.space.Arch.SP))
	probe("ContinuationEntry::_cont", storeOf(r.conv.continuation, r.space.Arch.SP))
	if in.Err() != nil {
		return nil
	}
	return &enterCode{method, enter.frameSize}
}

// barrierCalls lists the barrier, the calls in the heap, and enterSpecial.
func (r *runtime) barrierCalls(f *frame) []unwind.Call {
	calls := unwind.InternalCall(runtimeName, "return barrier")
	entry, err := r.entryAbove(f)
	if err != nil {
		return calls
	}
	frozen, err := r.frozenCalls(f, entry)
	if calls = append(calls, frozen...); err != nil {
		gap := unwind.InternalCall(runtimeName, "gap")[0]
		gap.Doubt(unwind.ScriptCalls|unwind.Callers, unwind.Caveatf("frames of this virtual thread are missing: %w", err))
		calls = append(calls, gap)
	}
	return append(calls, r.methodAt(r.enter.method).call("", unknownBCI))
}

// frozenCalls lists the calls of a mounted virtual thread that are still in the heap.
func (r *runtime) frozenCalls(f *frame, entry addr) (calls []unwind.Call, err error) {
	h := r.objects()
	continuation := h.ObjectAt(h.Pointer(entry, "ContinuationEntry::_cont"))
	// A thread that is preempted or yields has its frames both in the heap and on the stack for a moment.
	preempted := h.Number(continuation, "preempted", 1) != 0
	if h.Err() != nil {
		return nil, h.Err()
	}
	if preempted || !r.dropsFrames(span{Start: f.pc, End: f.pc + 1}) {
		return nil, errInTransit
	}
	err = r.frozenFrames(continuation, func(frozen *frame) bool {
		calls = append(calls, frozen.Calls(nil)...)
		return calls[0].Function != yieldMethod
	})
	switch {
	case err != nil:
		return calls, err
	case len(calls) == 0 || calls[0].Function == yieldMethod:
		return nil, errInTransit
	}
	return calls, nil
}
