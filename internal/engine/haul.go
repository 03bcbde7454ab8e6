package engine

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

var errArgsLeftOut = unwind.Caveatf("arguments left out to save memory")

var errManyFrames = fmt.Errorf("the stacks have more than the limit of %d frames", limits.Frames)

const (
	// While less than ampleRoom is left, only the innermost frames keep their arguments.
	// The frames of a recursion are then equal, and share one record.
	ampleRoom      = 128 << 20
	alwaysWithArgs = 16
	lookEvery      = 1 << 14 // frames
)

// A haul is what has been captured since NameAll.
type haul struct {
	frames int
	lean   bool // memory is short
}

// admit fails if a stack that is being captured may not have another frame.
func (h *haul) admit(stack *report.Stack) error {
	if h.frames++; h.frames > limits.Frames && len(stack.Frames) >= limits.AssuredFrames {
		return errManyFrames
	}
	if h.frames%lookEvery == 0 && !h.lean {
		h.lean = limits.Room() < ampleRoom
	}
	return nil
}

func withoutArgs(calls []unwind.Call) []unwind.Call {
	if !slices.ContainsFunc(calls, func(call unwind.Call) bool { return call.Scope != nil }) {
		return calls
	}
	calls = slices.Clone(calls)
	for i := range calls {
		if call := &calls[i]; call.Scope != nil {
			call.Scope = nil
			call.Doubt(unwind.Arguments, errArgsLeftOut)
		}
	}
	return calls
}

// costOf returns about how many bytes a new record takes. Names are mostly shared.
func costOf(frame *report.Frame) int {
	size := int(unsafe.Sizeof(*frame))
	for _, call := range frame.Calls {
		size += int(unsafe.Sizeof(call)) + len(call.Function) + len(call.File)
		for _, arg := range call.Args() {
			size += 2*int(unsafe.Sizeof(arg)) + len(arg.Value.String())
		}
	}
	return size
}

// giveWay drops the outer half of a stack that has used up the memory, so that
// there is some for the other threads and for names.
func giveWay(stack *report.Stack) {
	if half := len(stack.Frames) / 2; half >= limits.AssuredFrames {
		stack.Frames = slices.Delete(stack.Frames, half, len(stack.Frames))
		runtime.GC()
	}
}

// fitCalls cuts named stacks to what can be written, as a frame may have gained many inlined calls.
func fitCalls(stacks []report.Stack) {
	const rowCost = int(unsafe.Sizeof(report.Row{}))
	total := 0
	for i := range stacks {
		stack, calls := &stacks[i], 0
		for n, frame := range stack.Frames {
			if total+calls >= limits.Frames && calls >= limits.AssuredFrames {
				stack.Frames, stack.Stop, stack.More = stack.Frames[:n], errManyFrames.Error(), false
				break
			}
			calls += len(frame.Calls)
		}
		total += calls
		for ; calls > limits.AssuredFrames; calls = stack.CountCalls() {
			// Two stacks are listed at once, to be compared.
			err := limits.Afford(2 * calls * rowCost)
			if err == nil {
				break
			}
			stack.Frames, stack.Stop, stack.More = stack.Frames[:len(stack.Frames)/2], err.Error(), false
		}
	}
}
