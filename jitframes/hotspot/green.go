package hotspot

import (
	"cmp"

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
	h := r.heap()
	states := h.readStates(h.classAt(class))
	if h.Err() != nil {
		return nil, h.Err()
	}
	objects, incomplete := r.virtualThreads()
	list := cmp.Or(r.rehearsed, &greenList{shapes: map[string]int{}})
	if r.rehearsed = nil; r.mem.Rehearsing() {
		list.rehearse(h, states, objects)
		r.rehearsed = list
		return nil, nil
	}
	threads, err := list.readAll(h, states, objects)
	return threads, cmp.Or(incomplete, err)
}

// readStates gives the states by their numbers.
func (h heap) readStates(c *class) map[uint32]unwind.Status {
	states := map[uint32]unwind.Status{}
	for name, meaning := range unmountedStates {
		if h.fieldOffset(c, name) != 0 {
			states[h.U32(h.static(c, name))] = meaning
		}
	}
	return states
}

// A virtualThread is what was read of one, but for its frames.
type virtualThread struct {
	unwind.GreenThread
	continuation oop
	ended        bool
}

func (h heap) virtualThread(states map[uint32]unwind.Status, o oop) (t virtualThread) {
	t.ID, t.Name = h.threadID(o), h.string(h.follow(o, "name"))
	if h.reference(o, "carrierThread") != 0 {
		t.State = unwind.Running
		return t
	}
	t.continuation = h.follow(o, "cont")
	t.Status, t.ended = h.unmountedStatus(states, o), h.number(t.continuation, "done", 1) != 0
	return t
}

func (h heap) threadID(thread oop) int { return int(h.number(thread, "tid", wordSize)) }

func (h heap) unmountedStatus(states map[uint32]unwind.Status, thread oop) unwind.Status {
	status, known := states[uint32(h.number(thread, "state", narrowSize))]
	if !known {
		status.State = unwind.UnknownState
	}
	if blocker := h.follow(thread, "parkBlocker"); blocker.at != 0 && status.State == unwind.Blocked {
		status.Reason, status.Objects = blocker.class.name, []addr{blocker.at}
		if owner := h.optional(blocker, "exclusiveOwnerThread"); h.isVirtual(owner) {
			status.WaitsFor = h.threadID(owner)
		}
	}
	return status
}

func (h heap) isVirtual(thread oop) bool { return h.hasField(thread, "carrierThread") }
