package cpython

import "github.com/jitbt/jitbt/internal/unwind"

// manyStates take longer to list than a stack takes to walk.
const manyStates = 16

// lastStates is a list of an earlier stop. With it a look at one thread among thousands need not list them all again.
type lastStates struct {
	*threadStates
	generation uint64
	head       listHead
}

// A listHead changes when a state or an interpreter is made, since each goes to the front of its list.
type listHead struct{ interpreter, older, state, maker, next addr }

func (r *runtime) listHead() (head listHead, ok bool) {
	l, in := r.layout, r.heap.Reader()
	head.interpreter = in.Field(r.state, l.Runtime.Interpreters)
	head.older, head.state = in.Field(head.interpreter, l.Interpreter.Next), in.Field(head.interpreter, l.Interpreter.Threads)
	head.maker, head.next = in.Field(head.state, l.Thread.ID), in.Field(head.state, l.Thread.Next)
	return head, in.Err() == nil && head.older == 0
}

// statesOf lists a thread's states. The error says why some may be missing.
func (r *runtime) statesOf(thread unwind.Thread, stack unwind.StackRest) ([]addr, error) {
	var states []addr
	if r.last.threadStates != nil && r.last.generation != r.mem.Generation() {
		if r.mem.Probe(func() { states = r.sameState(thread, stack) }) == nil && states != nil {
			return states, nil
		}
	}
	all := r.threadStates()
	if all != r.last.threadStates {
		r.last = lastStates{}
		if len(all.all) >= manyStates && all.err == nil {
			if head, ok := r.listHead(); ok {
				r.last = lastStates{all, r.mem.Generation(), head}
			}
		}
	}
	return all.of(thread, stack), all.err
}

// sameState returns the one state that a thread had, if it is running that still and none has been made since.
func (r *runtime) sameState(thread unwind.Thread, stack unwind.StackRest) []addr {
	states := r.last.of(thread, stack)
	if head, ok := r.listHead(); !ok || head != r.last.head || len(states) != 1 {
		return nil
	}
	if r.heap.Reader().Field(states[0], r.layout.Thread.ID) != thread.Pointer || !stack.Contains(r.innermostAnchor(states[0])) {
		return nil
	}
	return states
}
