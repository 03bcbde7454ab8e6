package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Capture walks a thread, at least as far as the selection needs. It does all
// that needs the process to stand still, and leaves the rest to NameAll.
func (e *Engine) Capture(thread target.Thread, selection report.Selection) report.Stack {
	stack := report.Stack{ID: thread.ID, Name: thread.Name}
	walk := e.Walker.StartAcrossGaps(thread.Regs, true)
	if err := e.collect(&stack, walk.Frames, selection); err != nil {
		// Even a thread with a problem may have enough registers for a whole walk.
		stack.Stop = cmp.Or(thread.Problem, err.Error())
	} else if stack.More && hasGap(&stack) {
		stack.Stop = cmp.Or(walk.Gap(), walk.Err()).Error()
	}
	return stack
}

// Discard says that a captured stack will not be shown, so that its frames do not count towards the limit.
func (e *Engine) Discard(stack report.Stack) { e.haul.frames -= len(stack.Frames) }

// collect adds frames to a stack until the selection has enough.
func (e *Engine) collect(stack *report.Stack, frames unwind.Frames, selection report.Selection) error {
	selected := 0
	var budget limits.Budget
	err := Guard(func() error {
		return frames(func(found *unwind.Frame) bool {
			if selected == selection.Limit && selected > 0 {
				stack.More = true
				return false
			}
			if err := e.haul.admit(stack); err != nil {
				budget.Refuse(err)
				return false
			}
			frame := e.record(found, &budget, e.haul.lean && len(stack.Frames) >= alwaysWithArgs)
			if stack.Frames = limits.Append(&budget, stack.Frames, frame); budget.Err() != nil {
				return false
			}
			if !selection.ScriptOnly || frame.Hosted != nil || len(frame.Calls) > 0 && frame.Calls[0].IsScript() {
				selected++
			}
			return true
		})
	})
	if stack.More {
		return nil // a fault lies beyond what was asked for
	}
	if budget.Settle(); errors.Is(budget.Err(), limits.ErrNoRoom) {
		giveWay(stack)
	}
	return cmp.Or(budget.Err(), err)
}

// A record is the latest frame at a pc.
type record struct {
	*report.Frame
	// calls are the runtime's. A native frame has none here, and gains its own later.
	calls []unwind.Call
}

// record keeps what a report needs of a frame. Equal frames share one record,
// so that a recursion is small and is named once.
func (e *Engine) record(frame *unwind.Frame, budget *limits.Budget, lean bool) *report.Frame {
	pc, calls, hosted := frame.LookupPC(), e.RuntimeCalls(frame), e.HostedCalls(frame)
	if lean {
		calls, hosted = withoutArgs(calls), withoutArgs(hosted)
	}
	old := e.records[pc]
	if hosted == nil && old.Frame != nil && old.PC == frame.PC && old.Via == frame.Via && old.Signal == frame.Signal && sameCalls(calls, old.calls) {
		return old.Frame
	}
	fresh := &report.Frame{
		PC: frame.PC, LookupPC: pc, Via: frame.Via, Signal: frame.Signal,
		Module: e.Space.Module(pc), Calls: calls, Hosted: hosted,
	}
	if budget.Spend(costOf(fresh)); hosted == nil {
		e.records[pc] = record{fresh, calls}
	}
	return fresh
}

func sameCalls(a, b []unwind.Call) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.EqualFunc(a, b, unwind.Call.Equal))
}
