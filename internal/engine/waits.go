package engine

import (
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// describeThread adds what the runtimes call a thread, and what it waits for. frames are its innermost.
// An answer that has met a read fault is dropped.
func (e *Engine) describeThread(stack *report.Stack, thread unwind.Thread, frames []unwind.Frame) {
	mem := e.Space.Mem
	stack.Self = unwind.Owner{Pointer: thread.Pointer}
	for _, runtime := range e.recognised {
		var name string
		if namer, ok := runtime.(unwind.ThreadNamer); ok && stack.RuntimeName == "" && mem.Probe(func() { name = namer.ThreadName(thread) }) == nil {
			stack.RuntimeName = name
		}
		var status *unwind.Status
		if locker, ok := runtime.(unwind.Locker); ok && stack.Status == nil && mem.Probe(func() { status = locker.Wait(thread, frames) }) == nil && status != nil {
			stack.Status, stack.Locker = status, runtime.Info().Name
		}
	}
}
