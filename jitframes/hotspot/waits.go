package hotspot

import (
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

// What a thread may be blocked on. One that is parked with a blocker has that object's class instead.
const (
	onMonitor   = "monitor"
	onWait      = "wait"
	onTimedWait = "timed wait"
	onPark      = "park"
	onTimedPark = "timed park"
	onJoin      = "Thread.join"
	onTimedJoin = "timed Thread.join"
)

const ownableClass = "java.util.concurrent.locks.AbstractOwnableSynchronizer"

// A wait is what a thread's own state tells. The owner is looked up from it later, since that
// can change while the thread stays as it is.
type wait struct {
	unwind.Status
	// monitor is the ObjectMonitor that the thread enters or waits on.
	monitor addr
	// object is the monitor's, or else the blocker if that is a lock which can have an owner.
	object heap.Object
}

// Wait implements unwind.Locker. A carrier waits for what its virtual thread does.
func (r *runtime) Wait(thread unwind.Thread, frames []unwind.Frame) *unwind.Status {
	h, javaThread := r.javaThreadOf(thread)
	if javaThread == 0 {
		return nil
	}
	w := h.platformWait(javaThread)
	if w.State != unwind.Blocked || h.Err() != nil {
		return nil
	}
	status := r.withOwner(w, owner{javaThread: javaThread}, func(yield func(*unwind.Frame) bool) error {
		for i := 0; i < len(frames) && yield(&frames[i]); i++ {
		}
		return nil
	})
	return &status
}

func (h objects) platformWait(javaThread addr) wait {
	if entering := h.Pointer(javaThread, "JavaThread::_current_pending_monitor"); entering != 0 {
		return h.monitorWait(onMonitor, entering, heap.Object{})
	}
	fields := h.threadObject(javaThread)
	if h.HasField(fields, "holder") {
		fields = h.Follow(fields, "holder")
	}
	state := int64(h.Number(fields, "threadStatus", heap.IntSize))
	is := func(name string) bool { return state == h.Constant(name) }
	switch waiting := h.Pointer(javaThread, "JavaThread::_current_waiting_monitor"); {
	case is("JavaThreadStatus::PARKED"):
		return h.parkWait(onPark, h.currentThread(javaThread))
	case is("JavaThreadStatus::PARKED_TIMED"):
		return h.parkWait(onTimedPark, h.currentThread(javaThread))
	case waiting == 0:
	case is("JavaThreadStatus::BLOCKED_ON_MONITOR_ENTER"):
		// It has been notified, and cannot leave Object.wait without the monitor, whatever its time-out was.
		return h.monitorWait(onMonitor, waiting, heap.Object{})
	case is("JavaThreadStatus::IN_OBJECT_WAIT"):
		return h.monitorWait(onWait, waiting, h.currentThread(javaThread))
	case is("JavaThreadStatus::IN_OBJECT_WAIT_TIMED"):
		return h.monitorWait(onTimedWait, waiting, heap.Object{})
	}
	return wait{}
}

// monitorWait needs the thread only for an untimed wait, which an interrupt ends.
func (h objects) monitorWait(reason string, monitor addr, thread heap.Object) wait {
	w := wait{Status: unwind.Status{State: unwind.Blocked, Reason: reason}}
	if w.object = h.monitorObject(monitor); w.object.At != 0 {
		w.monitor, w.Objects, w.Class = monitor, []addr{w.object.At}, h.lockClass(w.object)
		w.Forever = reason == onMonitor || reason == onWait && !h.isInterrupted(thread)
	}
	return w
}

// lockClass tells the locks of static methods apart.
func (h objects) lockClass(o heap.Object) string {
	if o.Class.Name == "java.lang.Class" {
		if class := h.Mirrored(o); class != nil {
			return "java.lang.Class for " + class.Name
		}
	}
	return o.Class.Name
}

func (h objects) parkWait(reason string, thread heap.Object) wait {
	w := wait{Status: unwind.Status{State: unwind.Blocked, Reason: reason}}
	if blocker := h.Follow(thread, "parkBlocker"); blocker.At != 0 {
		w.Reason, w.Objects = blocker.Class.Name, []addr{blocker.At}
		if h.as(blocker, ownableClass).At != 0 && !isUnownable(blocker.Class.Name) {
			w.object, w.Forever = blocker, reason == onPark && !h.isInterrupted(thread)
		}
	}
	return w
}

// isUnownable knows the synchronizers that inherit the field for an owner, but are no locks.
func isUnownable(class string) bool {
	return strings.HasPrefix(class, "java.util.concurrent.CountDownLatch$") || strings.HasPrefix(class, "java.util.concurrent.Semaphore$")
}

func (h objects) isInterrupted(thread heap.Object) bool {
	return h.Number(thread, "interrupted", 1) != 0
}

// withOwner completes the status of the thread self. What cannot be read costs only the owner.
func (r *runtime) withOwner(w wait, self owner, frames unwind.Frames) unwind.Status {
	if w.object.At == 0 {
		return w.Status
	}
	h, status := r.objects(), w.Status
	fault := r.mem.Probe(func() {
		var found owner
		switch {
		case w.monitor == 0:
			found = h.synchronizerOwner(w.object, self)
		case w.Reason == onMonitor:
			// A thread that has just got the monitor is still marked as entering.
			if found = h.monitorOwner(w.monitor, w.object); found == self {
				found = owner{}
			}
		// One that has yet to let go of the monitor keeps the other from ending, but only for a moment.
		case h.as(w.object, threadClass).At != 0 && r.isInJoin(frames) && h.monitorOwner(w.monitor, w.object) != self:
			if status.Reason, found = onJoin, h.threadAsOwner(w.object); w.Reason == onTimedWait {
				status.Reason = onTimedJoin
			}
		}
		if status.WaitsFor, status.Note = found.virtual, found.absence; found.javaThread != 0 {
			status.Owner = h.identity(found.javaThread)
		}
	})
	if fault != nil || h.Err() != nil || h.Collecting() {
		return w.Status
	}
	return status
}

// isInJoin reports whether Thread.join has called the innermost Object.wait. Other code may wait on a Thread too.
func (r *runtime) isInJoin(frames unwind.Frames) bool {
	waits, caller := false, ""
	_ = frames(func(f *unwind.Frame) bool {
		if f.Runtime != unwind.Unwinder(r) {
			return !waits
		}
		for _, call := range f.Calls(r.mem) {
			if strings.HasPrefix(call.Function, "java.lang.Object.wait") {
				waits = true
			} else if !call.Internal {
				caller = call.Function
				return false
			}
		}
		return true
	})
	return waits && caller == threadClass+".join"
}
