package engine

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Capture walks a thread, at least as far as the selection needs. It does all
// that needs the process to stand still, and leaves the rest to NameAll.
func (e *Engine) Capture(thread target.Thread, selection report.Selection) report.Stack {
	stack := report.Stack{ID: thread.ID, Name: thread.Name}
	walked := unwind.ThreadOf(e.Space.Arch, thread.ID, &thread.Regs)
	walk := e.Walker.StartThread(walked, thread.Regs, true)
	var found clues
	if err := e.collect(&stack, e.noticing(&found, walked, e.keepInnermost(walk)), e.Walker.Merge(walked), selection); err != nil {
		// Even a thread with a problem may have enough registers for a whole walk.
		stack.Stop = cmp.Or(thread.Problem, err.Error())
	} else if stack.More && hasGap(&stack) {
		stack.Stop = cmp.Or(walk.Gap(), walk.Err()).Error()
	}
	e.describeThread(&stack, walked, e.innermost)
	if err := Guard(func() error { e.explain(&stack, walked, &found); return nil }); err != nil {
		stack.Stop = cmp.Or(stack.Stop, err.Error())
	}
	return stack
}

func hasGap(stack *report.Stack) bool {
	return slices.ContainsFunc(stack.Frames, func(frame *report.Frame) bool { return frame.Via == unwind.ViaGap })
}

// Discard says that a captured stack will not be shown, so that its frames do not count towards the limit.
func (e *Engine) Discard(stack report.Stack) { e.budget.frames -= len(stack.Frames) }

// collect adds frames to a stack until the selection has enough.
func (e *Engine) collect(stack *report.Stack, frames unwind.Frames, merge *unwind.Merge, selection report.Selection) error {
	selected := 0
	err := Guard(func() error {
		return frames(func(found *unwind.Frame) bool {
			if selected == selection.Limit && selected > 0 {
				stack.More = true
				return false
			}
			frame := e.record(found, merge)
			if !e.budget.add(stack, frame) {
				return false
			}
			if !selection.ScriptOnly || slices.ContainsFunc(frame.Calls, func(call unwind.Call) bool { return call.IsScript() }) {
				selected++
			}
			return true
		})
	})
	if stack.More {
		return nil // a fault lies beyond what was asked for
	}
	return cmp.Or(e.budget.finish(stack), err)
}

// A record is the latest frame at a pc.
type record struct {
	*report.Frame
	// calls are the runtimes'. A native frame gains its own later.
	calls []unwind.Call
}

// record keeps what a report needs of a frame. Equal frames share one record,
// so that a recursion is small and is named once.
func (e *Engine) record(frame *unwind.Frame, merge *unwind.Merge) *report.Frame {
	pc, via, calls := frame.LookupPC(), frame.Via, e.readScopes(e.Calls(frame, merge))
	if frame.Gap != nil && len(calls) > 0 && unwind.IsGap(calls[len(calls)-1]) {
		via = unwind.ViaGap
	}
	old := e.records[pc]
	if old.Frame != nil && old.PC == frame.PC && old.Via == via && old.Signal == frame.Signal && sameCalls(calls, old.calls) {
		return old.Frame
	}
	fresh := &report.Frame{
		PC: frame.PC, LookupPC: pc, Via: via, Signal: frame.Signal,
		Module: e.Space.Module(pc), Calls: calls,
	}
	e.budget.Spend(costOf(fresh))
	e.records[pc] = record{fresh, calls}
	return fresh
}

func (e *Engine) readScopes(calls []unwind.Call) []unwind.Call {
	if e.options.OnlyFrames {
		return dropScopes(calls)
	}
	if e.options.Locals {
		return unwind.ReadVariables(e.Space.Mem, calls)
	}
	return unwind.ReadScopes(e.Space.Mem, calls)
}

func sameCalls(a, b []unwind.Call) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.EqualFunc(a, b, unwind.Call.Equal))
}
