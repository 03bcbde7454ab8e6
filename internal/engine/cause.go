package engine

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A death is the signal that ended a process, and the thread that it struck.
type death struct {
	thread int
	signal report.Signal
}

// SetFatalSignal tells the engine of a core which signal struck which thread.
func (e *Engine) SetFatalSignal(thread int, signal report.Signal) { e.death = &death{thread, signal} }

// clues are what the frames of one walk tell of why they run.
type clues struct {
	frames int
	// signals has the trampolines, innermost first.
	signals []signalFrame
	// awaited are the runtimes' async callers, by the activations that have known some.
	awaited  []unwind.Call
	answered []unwind.Unwinder
}

type signalFrame struct {
	index int
	sp    target.Addr
	// underRuntime means that it interrupted a runtime's code, which may fault in normal work.
	underRuntime bool
}

// noticing passes frames on, and gathers their clues.
func (e *Engine) noticing(found *clues, thread unwind.Thread, frames unwind.Frames) unwind.Frames {
	return func(yield func(*unwind.Frame) bool) error {
		return frames(func(frame *unwind.Frame) bool {
			e.notice(found, thread, frame)
			return yield(frame)
		})
	}
}

func (e *Engine) notice(found *clues, thread unwind.Thread, frame *unwind.Frame) {
	if last := len(found.signals) - 1; last >= 0 && found.signals[last].index == found.frames-1 {
		found.signals[last].underRuntime = frame.Runtime != nil
	}
	if frame.Signal {
		found.signals = append(found.signals, signalFrame{index: found.frames, sp: frame.SP})
	}
	found.frames++
	if awaited, ok := frame.Activation.(unwind.Awaited); ok && !e.options.OnlyFrames && !slices.Contains(found.answered, frame.Runtime) {
		if calls := e.asyncCallers(awaited, frame.Runtime, thread); calls != nil {
			found.awaited, found.answered = append(found.awaited, calls...), append(found.answered, frame.Runtime)
		}
	}
}

func (e *Engine) asyncCallers(of unwind.Awaited, runtime unwind.Runtime, thread unwind.Thread) (calls []unwind.Call) {
	fault := e.Space.Mem.Probe(func() { calls = of.AsyncCallers(thread) })
	if fault != nil && (calls == nil || !calls[len(calls)-1].Internal) {
		calls = append(calls, unwind.UnknownAwaiters(runtime.Info().Name, fault))
	}
	return calls
}

// explain adds a thread's first fault, its uncaught exception and its async callers.
func (e *Engine) explain(stack *report.Stack, thread unwind.Thread, found *clues) {
	if e.options.OnlyFrames || len(stack.Frames) == 0 {
		return
	}
	e.findFault(stack, found)
	for _, runtime := range e.recognised {
		if thrower, ok := runtime.(unwind.Thrower); ok && stack.Error == nil {
			stack.Error = thrower.Uncaught(e.Walker, e.innermost)
		}
		if awaited, ok := runtime.(unwind.Awaited); ok && !stack.More {
			found.awaited = append(found.awaited, e.asyncCallers(awaited, runtime, thread)...)
		}
	}
	if found.awaited != nil && !stack.More {
		for i := range found.awaited {
			found.awaited[i].Async = true
		}
		stack.Async = &report.Frame{Calls: e.readScopes(found.awaited)}
		e.budget.Spend(costOf(stack.Async))
	}
}

func (e *Engine) findFault(stack *report.Stack, found *clues) {
	var fatal unix.Signal
	if e.death != nil && e.death.thread == stack.ID {
		fatal = unix.Signal(e.death.signal.Number)
	}
	for _, signal := range slices.Backward(found.signals) {
		if signal.index+1 >= len(stack.Frames) || signal.underRuntime && fatal == 0 && !e.isAborting() {
			continue
		}
		var fault *unwind.Fault
		unreadable := e.Space.Mem.Probe(func() { fault = unwind.FaultAt(e.Space, signal.sp, fatal) })
		if fault != nil {
			markFault(stack, signal.index+1, fault)
		}
		// What cannot be read may be the first, and a newer one must not pass for it.
		if fault != nil || unreadable != nil {
			return
		}
	}
	if fatal != 0 && !e.death.signal.HasAddr {
		if fault := unwind.FaultBelow(e.Space, &e.innermost[0].Regs, fatal); fault != nil && fault.Signal == fatal {
			markFault(stack, 0, fault)
		}
	}
}

// isAborting reports whether the thread is in the C library's abort.
func (e *Engine) isAborting() bool {
	abort, _ := e.Space.Lookup("abort")
	return slices.ContainsFunc(e.innermost, func(frame unwind.Frame) bool { return abort.Contains(frame.LookupPC()) })
}

func markFault(stack *report.Stack, index int, fault *unwind.Fault) {
	marked := *stack.Frames[index] // which others may share
	marked.Faulted, stack.Frames[index], stack.Fault = true, &marked, report.NewFault(fault, marked.PC)
}

// mapCauses gives the calls that have no frames their original places.
func (e *Engine) mapCauses(stack *report.Stack) {
	if stack.Async != nil {
		stack.Async.Calls = e.SourceMaps.Apply(stack.Async.Calls)
	}
	if stack.Error != nil {
		stack.Error.Calls = e.SourceMaps.Apply(stack.Error.Calls)
	}
}
