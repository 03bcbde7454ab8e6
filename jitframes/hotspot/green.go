package hotspot

import (
	"cmp"
	"fmt"

	"github.com/jitbt/jitbt/internal/unwind"
)

const virtualThreadClass = "java/lang/VirtualThread"

// unmountedStates says what the states of a VirtualThread mean, by the names of its constants.
var unmountedStates = map[string]unwind.Status{
	"NEW":          {State: unwind.Runnable},
	"STARTED":      {State: unwind.Runnable},
	"RUNNABLE":     {State: unwind.Runnable},
	"UNPARKED":     {State: unwind.Runnable},
	"YIELDED":      {State: unwind.Runnable},
	"UNBLOCKED":    {State: unwind.Runnable},
	"PARKED":       {State: unwind.Blocked, Reason: "park"},
	"TIMED_PARKED": {State: unwind.Blocked, Reason: "timed park"},
	"BLOCKED":      {State: unwind.Blocked, Reason: "monitor"},
	"WAIT":         {State: unwind.Blocked, Reason: "wait"},
	"TIMED_WAIT":   {State: unwind.Blocked, Reason: "timed wait"},
}

// GreenThreads lists the virtual threads.
func (r *runtime) GreenThreads(*unwind.Walker) ([]unwind.GreenThread, error) {
	if r.start() != nil {
		return nil, nil
	}
	in := r.reader()
	class := in.bootClass(virtualThreadClass)
	if class == 0 {
		return nil, in.Err()
	}
	objects, incomplete := r.virtualThreads()
	var threads []unwind.GreenThread
	for _, object := range objects {
		h := r.heap()
		thread, ended := h.greenThread(class, object)
		if h.Err() != nil {
			incomplete = cmp.Or(incomplete, fmt.Errorf("the virtual thread at %v cannot be read: %w", object, h.Err()))
		} else if !ended {
			threads = append(threads, thread)
		}
	}
	return threads, incomplete
}

func (h heap) greenThread(class, object addr) (thread unwind.GreenThread, ended bool) {
	thread.ID, thread.Name = h.threadID(object), h.string(h.follow(object, "name"))
	if h.follow(object, "carrierThread") != 0 {
		thread.State = unwind.Running
		return thread, false
	}
	thread.Status = h.unmountedStatus(class, object)
	continuation := h.follow(object, "cont")
	thread.Frames = func(yield func(*unwind.Frame) bool) error {
		return h.r.frozenFrames(continuation, func(f *frame) bool {
			return yield(&unwind.Frame{PC: f.pc, SP: f.sp, Via: unwind.ViaRuntime, Runtime: h.r, Data: f})
		})
	}
	return thread, h.number(continuation, "done", 1) != 0
}

func (h heap) threadID(thread addr) int { return int(h.number(thread, "tid", wordSize)) }

func (h heap) unmountedStatus(class, thread addr) unwind.Status {
	status := unwind.Status{State: unwind.UnknownState}
	state := uint32(h.number(thread, "state", narrowSize))
	for name, meaning := range unmountedStates {
		if h.fieldOffset(class, name) != 0 && h.U32(h.static(class, name)) == state {
			status = meaning
		}
	}
	if blocker := h.follow(thread, "parkBlocker"); blocker != 0 && status.State == unwind.Blocked {
		status.Reason, status.Objects = h.className(h.classOf(blocker)), []addr{blocker}
		if owner := h.optional(blocker, "exclusiveOwnerThread"); h.isVirtual(owner) {
			status.WaitsFor = h.threadID(owner)
		}
	}
	return status
}

func (h heap) isVirtual(thread addr) bool { return h.hasField(thread, "carrierThread") }
