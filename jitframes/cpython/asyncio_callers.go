package cpython

import (
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

// A future calls back when it is done. A task that awaits it has put its own wake-up among those callbacks,
// and gather and its like one that settles another future. So the callbacks lead to the task that waits.

// listedRuns are those of the thread that was walked last.
type listedRuns struct {
	thread     unwind.Thread
	generation uint64
	runs       []run
}

// AsyncCallers implements unwind.Awaited.
func (r *runtime) AsyncCallers(thread unwind.Thread) (calls []unwind.Call) {
	if !r.heap.HasMetCoroutine() || r.listed.thread != thread || r.listed.generation != r.mem.Generation() {
		return nil
	}
	in, room := r.heap.Reader(), limits.Frames
	seen := map[addr]bool{0: true}
	for task := r.runningTask(in, r.listed.runs); !seen[task] && in.Err() == nil; {
		seen[task] = true
		waiting := r.waitingTasks(in, task)
		if len(waiting) > 1 {
			in.Failf("%d tasks wait here; --green shows each", len(waiting))
		}
		if len(waiting) == 0 || in.Err() != nil || seen[waiting[0]] {
			break
		}
		task = waiting[0]
		chain := r.readChain(r.readTask(in, task).coroutine, &room)
		if chain.isRunning || in.Err() != nil { // it has started the other eagerly, and so is on the stack
			break
		}
		_ = chain.asFrames(func(frame *unwind.Frame) bool {
			calls = append(calls, frame.Calls(r.mem)...)
			return true
		})
	}
	if in.Err() != nil {
		calls = append(calls, unwind.UnknownAwaiters(runtimeName, in.Err()))
	}
	return calls
}

// runningTask returns the task whose coroutine is among a thread's frames, or zero.
func (r *runtime) runningTask(in heap.Reader, runs []run) addr {
	if !slices.ContainsFunc(runs, func(of run) bool { return slices.ContainsFunc(of.frames, r.heap.RunsCoroutine) }) {
		return 0
	}
	for _, task := range r.currentTasks(in, runs) {
		if coroutine := in.Unwrap(r.readTask(in, task).coroutine); coroutine != 0 {
			frame := in.FrameOf(coroutine)
			if in.Err() == nil && slices.ContainsFunc(runs, func(of run) bool { return slices.Contains(of.frames, frame) }) {
				return task
			}
		}
	}
	return 0
}

// currentTasks lists those that some loop is running. From 3.14 the C module keeps one in each thread state.
func (r *runtime) currentTasks(in heap.Reader, runs []run) (tasks []addr) {
	l := r.layout
	for interpreter := range r.eachInterpreter(in) {
		if module := in.Module(interpreter, "asyncio.tasks"); module != 0 {
			if byLoop := in.Attribute(module, "_current_tasks"); byLoop != 0 {
				tasks = append(tasks, in.DictValues(byLoop)...)
			}
		}
		if !l.Containers.Stack.Pointer.Known() {
			continue
		}
		if module := in.Module(interpreter, "_asyncio"); module != 0 {
			offset := r.debugOffsets(in, module)[debugRunningTask]
			for _, of := range runs {
				if task := in.OrZero(in.Word(of.state + offset)); task != 0 && !slices.Contains(tasks, task) {
					tasks = append(tasks, task)
				}
			}
		}
	}
	return tasks
}

// relays are the callbacks in asyncio/tasks.py that settle a future of their own: those of gather, shield, wait and wait_for.
var relays = []string{"_done_callback", "_inner_done_callback", "_on_completion", "_release_waiter"}

// maxWaiters bounds the callbacks and the futures that are followed from one task.
const maxWaiters = 1 << 12

// waitingTasks lists the tasks that await one, directly or not.
func (r *runtime) waitingTasks(in heap.Reader, task addr) (tasks []addr) {
	futures, room := []addr{task}, maxWaiters
	for i := 0; i < len(futures) && in.Err() == nil; i++ {
		for _, callback := range r.callbacks(in, futures[i]) {
			if room--; room == 0 {
				in.Failf("the task at %v has over %d callbacks", task, maxWaiters)
			}
			switch c := in.Callable(callback); {
			case c.Self != 0 && (c.Name == "task_wakeup" && c.File == "" || c.Name == "__wakeup" && isAsyncio(c.File, "tasks.py")):
				if r.readTask(in, c.Self).waiter == futures[i] {
					tasks = append(tasks, c.Self)
				}
			case c.Self != 0 && c.Name == "_on_task_done" && isAsyncio(c.File, "taskgroups.py"):
				if parent := in.OrZero(in.Attribute(c.Self, "_parent_task")); parent != 0 && r.isPending(in, parent) {
					tasks = append(tasks, parent)
				}
			case slices.Contains(relays, c.Name) && isAsyncio(c.File, "tasks.py"):
				for _, bound := range c.Bound {
					if isPlainFuture(in, bound) && r.isPending(in, bound) && !slices.Contains(futures, bound) {
						futures = append(futures, bound)
					}
				}
			}
		}
	}
	slices.Sort(tasks)
	return slices.Compact(tasks)
}

func isAsyncio(path, name string) bool { return strings.HasSuffix("/"+path, "/asyncio/"+name) }

// isPlainFuture is false of a task.
func isPlainFuture(in heap.Reader, object addr) bool {
	return in.Base(object, cFuture) != 0 && in.Base(object, cTask) == 0 || in.Base(object, "Future") != 0 && in.Base(object, "Task") == 0
}

// callbacks lists a future's. Each is paired with its context, but for the first of a future in C.
func (r *runtime) callbacks(in heap.Reader, future addr) (all []addr) {
	var pairs addr
	if l := &r.layout.Containers.Future; in.Base(future, cFuture) == 0 {
		pairs = in.Attribute(future, "_callbacks")
	} else if pairs = in.Field(future, l.Callbacks); in.Field(future, l.FirstCallback) != 0 {
		all = append(all, in.Field(future, l.FirstCallback))
	}
	if pairs != 0 {
		for _, pair := range in.Items(pairs, maxWaiters) {
			all = append(all, in.Items(pair, 1)...)
		}
	}
	return all
}
