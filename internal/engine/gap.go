package engine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// gapCalls names a native frame whose caller is unknown, and marks the gap after it.
func (e *Engine) gapCalls(frame *unwind.Frame) []unwind.Call {
	own := e.namesAt(frame.LookupPC())
	if len(own) == 0 {
		own = unknownCalls
	}
	return slices.Concat(own, unwind.GapCalls(frame))
}

func hasGap(stack *report.Stack) bool {
	return slices.ContainsFunc(stack.Frames, func(frame *report.Frame) bool { return frame.Via == unwind.ViaGap })
}
