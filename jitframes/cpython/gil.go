package cpython

import (
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

// gils lists the address of each interpreter's GIL.
func (r *runtime) gils() []addr {
	return r.gilList.Get(r.mem, func() (gils []addr) {
		l, in := &r.layout.Locks.GIL, r.heap.Reader()
		if !l.Pointer.Known() {
			gils = []addr{l.InRuntime.At(in.Reader, r.state)}
		} else {
			for _, interpreter := range r.interpreters(in) {
				gils = append(gils, in.Field(interpreter, l.Pointer))
			}
		}
		if in.Err() != nil {
			return nil
		}
		return gils
	})
}

// gilWait is for a thread that waits on a GIL's condition variable, as only take_gil does. That wakes
// every few milliseconds to ask for the GIL, but never gives up. It is not called while a GIL is off.
func (r *runtime) gilWait(in heap.Reader, futex unwind.Futex, self addr) *unwind.Status {
	l := &r.layout.Locks.GIL
	for _, gil := range r.gils() {
		if futex.Addr < l.Condition.At(in.Reader, gil) || futex.Addr >= l.Mutex.At(in.Reader, gil) {
			continue
		}
		status := &unwind.Status{Reason: "GIL", Objects: []addr{gil}, Forever: true}
		// A new holder sets the two fields in turn, under the mutex.
		if in.Int(gil, l.Locked) == 1 && in.Int(gil, l.Mutex) == 0 {
			if holder := r.runnerOf(in.Field(gil, l.Holder)); holder != self {
				status.Owner.Pointer = r.space.Pthreads().Pointer(holder)
			}
		}
		return status
	}
	return nil
}

// runnerOf returns the pthread_self of the thread that is using a state, or zero.
func (r *runtime) runnerOf(state addr) addr {
	return r.runners.Get(r.mem, state, func() addr {
		l, in := r.layout, r.heap.Reader()
		interpreters := r.interpreters(in)
		if len(interpreters) == 0 || !slices.Contains(r.threadStates().all, state) {
			return 0
		}
		inMain := slices.Collect(r.statesIn(in, interpreters[0], limits.Threads))
		if !slices.Contains(inMain, state) {
			state = r.onSameStack(in, state, inMain)
		}
		if state == 0 || in.Err() != nil {
			return 0
		}
		return in.Field(state, l.Thread.ID)
	})
}

// onSameStack is for a state of another interpreter, which any thread may borrow from its maker.
// It returns a state that was made by the thread whose stack it runs on, or zero.
func (r *runtime) onSameStack(in heap.Reader, state addr, inMain []addr) addr {
	stack, found := r.space.Mapping(r.innermostAnchor(state))
	if !found {
		return 0
	}
	isOnStack := func(at addr) bool { return stack.Start <= at && at < stack.End }
	if isOnStack(in.Field(state, r.layout.Thread.ID)) { // a thread's record lies at the top of its stack
		return state
	}
	others := slices.DeleteFunc(inMain, func(other addr) bool { return !isOnStack(r.innermostAnchor(other)) })
	if len(others) != 1 {
		return 0
	}
	return others[0]
}
