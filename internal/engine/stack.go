package engine

import (
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Capture walks a thread, at least as far as the selection needs. It does all
// that needs the process to stand still, and leaves the rest to Name.
func (e *Engine) Capture(thread target.Thread, selection report.Selection) report.Stack {
	stack := report.Stack{ID: thread.ID, Name: thread.Name}
	err := Guard(func() error {
		walk := e.Walker.Start(thread.Regs, true)
		for selected := 0; walk.Next(); {
			frame := e.record(walk.Frame())
			stack.Frames = append(stack.Frames, frame)
			if !selection.ScriptOnly || len(frame.Calls) > 0 && frame.Calls[0].IsScript() {
				selected++
			}
			if selected == selection.Limit && selected > 0 && walk.Caller() != nil {
				stack.More = true
				break
			}
		}
		return walk.Err()
	})
	if err != nil {
		stack.Stop = err.Error()
	}
	return stack
}

func (e *Engine) record(frame *unwind.Frame) report.Frame {
	return report.Frame{
		PC: frame.PC, LookupPC: frame.LookupPC(), Via: frame.Via, Signal: frame.Signal,
		Module: e.Space.Module(frame.LookupPC()), Native: frame.Runtime == nil, Calls: e.RuntimeCalls(frame),
	}
}

// RuntimeCalls lists the calls that runtimes have in a frame: at least one if
// a runtime owns it.
func (e *Engine) RuntimeCalls(frame *unwind.Frame) []unwind.Call {
	if frame.Runtime == nil {
		return nil
	}
	if calls := frame.Runtime.Calls(frame); len(calls) > 0 {
		return calls
	}
	return []unwind.Call{{Runtime: frame.Runtime.Info().Name}}
}

// Name adds the native calls to a captured stack.
func (e *Engine) Name(stack *report.Stack) {
	for i := range stack.Frames {
		e.name(&stack.Frames[i])
	}
}

var signalCalls = []unwind.Call{{Function: "<signal handler called>"}}

func (e *Engine) name(frame *report.Frame) {
	switch {
	case !frame.Native:
	case frame.Signal:
		frame.Calls = signalCalls
	default:
		frame.Calls = e.callsAt(frame.LookupPC)
	}
}

func (e *Engine) callsAt(pc target.Addr) []unwind.Call {
	calls, known := e.nativeCalls[pc]
	if known {
		return calls
	}
	if module := e.Space.Module(pc); module != nil {
		locations := module.Calls(pc)
		for i, at := range locations {
			calls = append(calls, unwind.Call{Function: at.Function, File: at.File, Line: at.Line, Inlined: i < len(locations)-1})
		}
	} else {
		calls = []unwind.Call{{}}
	}
	e.nativeCalls[pc] = calls
	return calls
}
