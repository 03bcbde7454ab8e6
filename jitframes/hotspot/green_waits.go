package hotspot

import (
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// unmountedWait reads what a VirtualThread that has no carrier is doing.
func (h objects) unmountedWait(states map[uint32]unwind.Status, thread heap.Object) wait {
	status, known := states[uint32(h.Number(thread, "state", heap.IntSize))]
	switch {
	case !known:
		status.State = unwind.UnknownState
	case status.Reason == onPark, status.Reason == onTimedPark:
		w := h.parkWait(status.Reason, thread)
		// The first releases of JDK 21 have one state for both kinds of park.
		w.Forever = w.Forever && h.HasField(thread, "TIMED_PARKED")
		return w
	case status.State == unwind.Blocked:
		if monitor := h.awaitedMonitor(thread); monitor != 0 {
			return h.monitorWait(status.Reason, monitor, thread)
		}
	}
	return wait{Status: status}
}

// awaitedMonitor follows the ObjectWaiter that stands for an unmounted thread in a monitor's queue.
// The tables do not describe one, so it counts only if it leads back to the thread.
func (h objects) awaitedMonitor(thread heap.Object) addr {
	if !h.HasField(thread, "objectWaiter") {
		return 0
	}
	waiter := addr(h.Number(thread, "objectWaiter", wordSize))
	field := func(name string, words int) addr {
		return h.Need(name, vm.OwnTable.Gives(words*wordSize)).At(h.Reader.Reader.Reader, waiter)
	}
	if waiter == 0 || h.Word(field("ObjectWaiter::_thread", 2)) != 0 || h.ObjectAt(h.Handle(field("ObjectWaiter::_vthread", 3))).At != thread.At {
		return 0
	}
	return h.Word(field("ObjectWaiter::_monitor", 4))
}
