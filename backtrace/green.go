package backtrace

import "errors"

// A GreenThread is a thread that a runtime schedules itself. Its ID and Name
// are the runtime's.
type GreenThread struct {
	Thread
	Runtime string
	// State is "running", "runnable", "blocked" or "unknown". A running thread
	// has no frames here, since the OS thread that runs it has them.
	State string
	// Reason says in the runtime's own terms what the thread is blocked on.
	Reason string
	// Objects holds the addresses of what it is blocked on.
	Objects []uint64
	// WaitsFor is the ID of the green thread that must act first, or zero if unknown.
	// Thread.WaitsFor may also name an OS thread.
	WaitsFor int
}

// GreenThreads lists the threads that [Options.Green] asked for. The error says
// why the list may lack some.
func (r *Report) GreenThreads() ([]GreenThread, error) {
	green := r.report.Green
	if green == nil {
		return nil, nil
	}
	threads := make([]GreenThread, len(green.Stacks))
	owners := r.report.Owners()
	for i := range threads {
		stack := &green.Stacks[i]
		thread := r.threadOf(stack, owners)
		threads[i] = GreenThread{
			Thread: thread, Runtime: stack.Runtime,
			State: string(stack.Status.State), Reason: thread.Reason, Objects: thread.Objects, WaitsFor: stack.Status.WaitsFor,
		}
	}
	if green.Stop != "" {
		return threads, errors.New(green.Stop)
	}
	return threads, nil
}
