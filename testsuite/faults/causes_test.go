package faults

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// checkCauses says where a fault, an uncaught exception or the async callers mislead. The first two may be missing.
func checkCauses(got, clean *answer) error {
	stack, want := &got.Stacks[0], &clean.Stacks[0]
	if fault := stack.Fault; fault != nil && stack.Stop == "" && (want.Fault == nil || *fault != *want.Fault) {
		return fmt.Errorf("wrong fault: %+v, not %+v", fault, want.Fault)
	}
	if err := checkException(stack.Error, want.Error); err != nil {
		return fmt.Errorf("exception's %w", err)
	}
	hasDoubt := func(frame *report.Frame) bool {
		return slices.ContainsFunc(frame.Calls, func(call unwind.Call) bool { return call.Doubts != nil })
	}
	calls := asyncCalls(stack)
	excused := got.unsupported || calls == nil && (stack.Stop != "" || slices.ContainsFunc(stack.Frames, hasDoubt)) ||
		calls != nil && calls[len(calls)-1].IsUnsureOf(unwind.Callers)
	if err := checkCalls(calls, asyncCalls(want), excused); err != nil {
		return fmt.Errorf("async callers' %w", err)
	}
	return nil
}

func asyncCalls(stack *report.Stack) []unwind.Call {
	if stack.Async == nil {
		return nil
	}
	return stack.Async.Calls
}

func checkException(got, want *unwind.Exception) error {
	switch {
	case got == nil:
		return nil
	case want == nil, !emptyOr(got.Class, want.Class) && !vague.MatchString(got.Class), !emptyOr(got.Message, want.Message) && !vague.MatchString(got.Message),
		!emptyOr(got.Value, want.Value) && !vague.MatchString(got.Value) && got.Note == "":
		return fmt.Errorf("wrong value: %+v, not %+v", got, want)
	}
	return checkCalls(got.Calls, want.Calls, got.Note != "")
}
