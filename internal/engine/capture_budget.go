package engine

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/report"
)

var errManyFrames = fmt.Errorf("the stacks have more than the limit of %d frames", limits.Frames)

// A captureBudget counts what has been captured since NameAll.
type captureBudget struct {
	limits.Budget
	frames int
}

// add appends a frame to a stack, unless that would pass the limit on frames or a cap on memory.
func (b *captureBudget) add(stack *report.Stack, frame *report.Frame) bool {
	if b.frames++; b.frames > limits.Frames && len(stack.Frames) >= limits.AssuredFrames {
		b.Refuse(errManyFrames)
	} else {
		stack.Frames = limits.Append(&b.Budget, stack.Frames, frame)
	}
	return b.Err() == nil
}

// finish says why a stack was cut, if it was, and lets the next one try anew. A stack that has
// used up the memory drops its outer half, so that there is some for other threads and for names.
func (b *captureBudget) finish(stack *report.Stack) error {
	err := b.Err()
	if err != nil {
		b.Budget = limits.Budget{}
	}
	if half := len(stack.Frames) / 2; errors.Is(err, limits.ErrNoRoom) && half >= limits.AssuredFrames {
		stack.Frames = slices.Delete(stack.Frames, half, len(stack.Frames))
		runtime.GC()
	}
	return err
}

// costOf returns about how many bytes a new record takes. Names are mostly shared.
func costOf(frame *report.Frame) int {
	size := int(unsafe.Sizeof(*frame))
	for _, call := range frame.Calls {
		size += int(unsafe.Sizeof(call)) + len(call.Function) + len(call.File)
		for _, arg := range slices.Concat(call.Args(), call.ReadLocals()) {
			size += 2*int(unsafe.Sizeof(arg)) + len(arg.Value.String())
		}
	}
	return size
}

// fitCalls cuts named stacks to what can be written, as a frame may have gained many inlined calls.
func fitCalls(lists ...[]report.Stack) {
	const rowCost = int(unsafe.Sizeof(report.Row{}))
	total := 0
	for stack := range report.Each(lists) {
		calls := 0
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
