package cpython

import (
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

// A task is an instance of asyncio's Task, in C or in Python. Its fields may be zero.
type task struct {
	isPending               bool
	name, coroutine, waiter addr
}

const cFuture, cTask = "_asyncio.Future", "_asyncio.Task"

func (r *runtime) readTask(in heap.Reader, at addr) task {
	class := in.Base(at, cTask)
	if class == 0 {
		t := task{r.isPending(in, at), in.Attribute(at, "_name"), in.Attribute(at, "_coro"), in.OrZero(in.Attribute(at, "_fut_waiter"))}
		if t.coroutine == 0 {
			in.Failf("its class, %s, does not have the fields of asyncio's own tasks", in.TypeName(at))
		}
		return t
	}
	l, futureSize := &r.layout.Containers.Task, in.InstanceSize(in.Base(at, cFuture))
	if size := in.InstanceSize(class); size != l.Size.At(in.Reader, futureSize) {
		in.Failf("no known build has tasks of %d bytes and futures of %d", uint64(size), uint64(futureSize))
	}
	own := at + futureSize
	return task{r.isPending(in, at), in.Field(own, l.Name), in.Field(own, l.Coroutine), in.Field(own, l.Waiter)}
}

// isPending reports whether a future, which a task is too, is not known to be done.
func (r *runtime) isPending(in heap.Reader, future addr) bool {
	const pending, lastState = 0, 2
	if class := in.Base(future, cFuture); class != 0 {
		state := in.Int(future+in.InstanceSize(class), r.layout.Containers.Task.State)
		if state < pending || state > lastState {
			in.Failf("the future at %v is in no known state", future)
		}
		return state == pending
	}
	// In Python, the class has the first state and an instance any later one.
	state := in.Attribute(future, "_state")
	if state == 0 || in.TypeName(state) != "str" {
		return true
	}
	text := in.Name(state)
	return text != "FINISHED" && text != "CANCELLED"
}

// taskName gives the name as get_name does. From 3.12 a task holds only its number until that is called.
func (r *runtime) taskName(in heap.Reader, name addr) string {
	if in.OrZero(name) == 0 {
		return ""
	} else if in.TypeName(name) != "int" {
		text, length := in.String(name, maxTaskName)
		if length > maxTaskName {
			return text + "..."
		}
		return text
	}
	number := r.heap.Value(name)
	if _, err := strconv.ParseUint(number, 10, 64); err != nil {
		in.Failf("the number at %v cannot be read", name)
	}
	return "Task-" + number
}

const maxTaskName = 1024

// waitingStatus is for a task that is not known to be running.
func (r *runtime) waitingStatus(in heap.Reader, t task) unwind.Status {
	if t.waiter == 0 || !r.isPending(in, t.waiter) {
		return unwind.Status{State: unwind.Runnable}
	}
	class := in.TypeName(t.waiter)
	status := unwind.Status{State: unwind.Blocked, Reason: class[strings.LastIndexByte(class, '.')+1:], Objects: []addr{t.waiter}}
	if in.Base(t.waiter, cTask) != 0 || in.Base(t.waiter, cFuture) == 0 && in.Attribute(t.waiter, "_coro") != 0 {
		// No time-out ends a cycle of tasks: each passes its cancellation on to the next, until the recursion fails.
		status.WaitsFor, status.Forever = int(t.waiter), true
	}
	return status
}
