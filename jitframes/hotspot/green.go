package hotspot

import (
	"cmp"
	"math"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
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
	"PARKED":       {State: unwind.Blocked, Reason: onPark},
	"TIMED_PARKED": {State: unwind.Blocked, Reason: onTimedPark},
	"BLOCKED":      {State: unwind.Blocked, Reason: onMonitor},
	"WAIT":         {State: unwind.Blocked, Reason: onWait},
	"TIMED_WAIT":   {State: unwind.Blocked, Reason: onTimedWait},
}

// GreenThreads lists the virtual threads.
func (r *runtime) GreenThreads(*unwind.Walker) ([]unwind.GreenThread, error) {
	if r.start() != nil {
		return nil, nil
	}
	in := r.reader()
	class := in.BootClass(virtualThreadClass)
	if class == 0 {
		return nil, in.Err()
	}
	h := r.objects()
	states := h.readStates(h.ClassAt(class))
	if h.Err() != nil {
		return nil, h.Err()
	}
	all, incomplete := r.virtualThreads(math.MaxInt)
	*r.listedThreads() = all
	list := cmp.Or(r.rehearsed, &greenList{shapes: map[string]int{}})
	if r.rehearsed = nil; r.mem.Rehearsing() {
		list.rehearse(h, states, all)
		r.rehearsed = list
		return nil, nil
	}
	threads, err := list.readAll(h, states, all)
	return threads, cmp.Or(incomplete, err)
}

// listedThreads holds the virtual threads, if they have been listed at this stop.
func (r *runtime) listedThreads() *[]heap.Object {
	return r.virtual.Get(r.mem, func() *[]heap.Object { return new([]heap.Object) })
}

// readStates gives the states by their numbers.
func (h objects) readStates(c *heap.Class) map[uint32]unwind.Status {
	states := map[uint32]unwind.Status{}
	for name, meaning := range unmountedStates {
		if h.Field(c, name) != nil {
			states[h.U32(h.Static(c, name))] = meaning
		}
	}
	return states
}

// A virtualThread is what was read of one, but for its frames.
type virtualThread struct {
	unwind.GreenThread
	continuation heap.Object
	ended        bool
	// monitor and lock are those of its wait.
	monitor addr
	lock    heap.Object
}

func (h objects) virtualThread(states map[uint32]unwind.Status, o heap.Object) (t virtualThread) {
	t.ID, t.Name = h.threadID(o), h.String(h.Follow(o, "name"))
	if h.Reference(o, "carrierThread") != 0 {
		t.State = unwind.Running
		return t
	}
	t.continuation = h.Follow(o, "cont")
	w := h.unmountedWait(states, o)
	t.Status, t.monitor, t.lock = w.Status, w.monitor, w.object
	t.ended = h.Number(t.continuation, "done", 1) != 0
	return t
}

func (h objects) threadID(thread heap.Object) int { return int(h.Number(thread, "tid", wordSize)) }

func (h objects) isVirtual(thread heap.Object) bool { return h.HasField(thread, "carrierThread") }
