package livestack

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target/live"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// After minLooks, a thread is given up if it has run for patience, has been
	// read maxReadings times, or has been waited for for longPatience.
	minLooks     = 8
	maxReadings  = 32
	patience     = 500 * time.Millisecond
	longPatience = 5 * time.Second
	// readingsBeforeContest is how many may differ before other threads are blamed.
	readingsBeforeContest = 3
)

// A thread is one whose stack is wanted.
type thread struct {
	*live.Watch
	// stack is nil until a reading counts.
	stack *report.Stack
	// readings holds those that wait for another to agree.
	readings []report.Stack
	looks    int
	// wantsStop means that reading it asleep was not enough, and woke that it woke meanwhile.
	wantsStop, woke bool
	// busy means that some readings are of snapshots, which differ as the thread moves on.
	busy bool
	// contested means that other threads keep changing its frames, and
	// triedAlone that they have been stopped for it once.
	contested, triedAlone bool
	// moment numbers the pause of all threads in which it was read, if any.
	moment int
}

// lookAgain reports whether the thread is still to be read.
func (t *thread) lookAgain(waited time.Duration) bool {
	if t.stack != nil || !t.Look() {
		return false
	}
	if t.looks++; t.looks > minLooks && (t.Ran() > patience || len(t.readings) >= maxReadings || waited > longPatience) {
		t.stack = &report.Stack{ID: t.ID, Name: t.Name(), Stop: t.whyUnread()}
	}
	return t.stack == nil
}

func (t *thread) whyUnread() string {
	switch {
	case t.FragileCall() != "":
		return fmt.Sprintf("the thread never sleeps for long enough to be read, and a stop could cut its %s short; --interrupt stops it", t.FragileCall())
	case len(t.readings) > 0 && !t.busy:
		return "other threads keep changing this one's frames; --interrupt stops them all"
	}
	return "the thread may be in a system call that a stop would cut short; --interrupt stops it"
}

// confirm makes a reading count if it agrees with an earlier one, and otherwise keeps it.
func (t *thread) confirm(reading report.Stack) {
	for _, earlier := range t.readings {
		if earlier.Stop == reading.Stop && slices.EqualFunc(earlier.Frames, reading.Frames, sameFrame) {
			for i, frame := range reading.Frames {
				reading.Frames[i] = withSteadyArgs(frame, earlier.Frames[i])
			}
			if hasOwner(earlier.Status) && !sameWait(earlier.Status, reading.Status) {
				reading.Status = withoutOwner(reading.Status)
			}
			if earlier.RuntimeName != reading.RuntimeName {
				reading.RuntimeName = ""
			}
			t.stack, t.readings = &reading, nil
			return
		}
	}
	t.readings = append(t.readings, reading)
}

// sameFrame leaves out the arguments, which change as a thread goes round a loop.
func sameFrame(a, b *report.Frame) bool {
	same := func(a, b unwind.Call) bool {
		a.Scope, b.Scope = nil, nil
		return a.Equal(b)
	}
	return a == b || a.PC == b.PC && slices.EqualFunc(a.Calls, b.Calls, same)
}

var errArgsChanged = errors.New("they changed while they were read")

// withSteadyArgs drops the arguments on which two readings of a frame differ.
// One of them may have been read from an object that had moved.
func withSteadyArgs(frame, earlier *report.Frame) *report.Frame {
	if slices.EqualFunc(frame.Calls, earlier.Calls, unwind.Call.Equal) {
		return frame
	}
	changed := *frame
	changed.Calls = slices.Clone(frame.Calls)
	for i := range changed.Calls {
		if call := &changed.Calls[i]; !call.Equal(earlier.Calls[i]) {
			call.Scope = nil
			call.Doubt(unwind.Arguments, errArgsChanged)
		}
	}
	return &changed
}

// isNative reports whether a stack is complete, and rests on nothing but itself and the program's files.
func isNative(stack report.Stack) bool {
	return stack.Stop == "" && !slices.ContainsFunc(stack.Frames, func(frame *report.Frame) bool {
		return frame.Via == unwind.ViaRuntime || frame.Calls != nil
	})
}

// isWhole reports whether a stack lacks nothing that more registers might give.
func isWhole(stack report.Stack) bool {
	hasDoubt := func(call unwind.Call) bool { return call.Doubts != nil }
	return stack.Stop == "" && (stack.Status == nil || !stack.Status.NeedsRegisters) && !slices.ContainsFunc(stack.Frames, func(frame *report.Frame) bool {
		return slices.ContainsFunc(frame.Calls, hasDoubt)
	})
}
