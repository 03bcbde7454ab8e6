package cpython

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

// A chain is a task's coroutine, the one that that awaits, and so on. Each has its frame,
// and what it awaits is on top of that frame's values. The last awaits a future's iterator.
type chain struct {
	runtime *runtime
	frames  []addr // outermost first
	// isRunning means that the task is taking a step, and isOpaque that its coroutine does not tell.
	isRunning, isOpaque bool
	// err says why inner calls may be missing.
	err error
}

var errEndlessChain = errors.New("the chain of coroutines has no end")

// readChain takes the frames that it reads from room, which all tasks share.
func (r *runtime) readChain(awaitable addr, room *int) *chain {
	in, c := r.heap.Reader(), &chain{runtime: r, isOpaque: true}
	// A ring comes back to the mark, which moves each time that the chain has doubled.
	for mark := addr(0); awaitable != 0; {
		object := in.Unwrap(awaitable)
		if object == 0 {
			if class := in.TypeName(awaitable); class != "_asyncio.FutureIter" {
				in.Failf("the awaited %s is not one of Python's own coroutines", class)
			}
			break
		}
		if *room--; *room < 0 || object == mark {
			c.frames, c.err = nil, errEndlessChain
			return c
		}
		if n := len(c.frames); n&(n-1) == 0 {
			mark = object
		}
		generator := in.Generator(object)
		if in.Err() != nil {
			break
		}
		if c.isOpaque = false; generator.Frame == 0 {
			// A task whose coroutine has just ended has yet to take its result.
			if c.isRunning = c.frames == nil; !c.isRunning && generator.Phase == heap.Running {
				in.Failf("the awaited coroutine at %v is running", object)
			}
			break
		}
		c.frames, awaitable = append(c.frames, generator.Frame), generator.Awaits
	}
	c.err = in.Err()
	return c
}

// asFrames gives each call a frame, which has no pc.
func (c *chain) asFrames(yield func(*unwind.Frame) bool) error {
	frame := &unwind.Frame{Interrupted: true, Via: unwind.ViaRuntime}
	if c.err != nil {
		if frame.Activation = (unreadCalls{c.err}); !yield(frame) {
			return nil
		}
	}
	for _, at := range slices.Backward(c.frames) {
		if frame.Activation = (suspendedCall{c.runtime, at}); !yield(frame) {
			break
		}
	}
	return nil
}

type unreadCalls struct{ why error }

func (u unreadCalls) Calls(*unwind.Frame) []unwind.Call {
	return []unwind.Call{unwind.UnreadCalls(runtimeName, u.why)}
}

type suspendedCall struct {
	runtime *runtime
	frame   addr
}

func (s suspendedCall) Calls(*unwind.Frame) []unwind.Call {
	if call, isCall := s.runtime.call(s.frame, false); isCall {
		return []unwind.Call{call}
	}
	return unreadCalls{fmt.Errorf("the coroutine's frame at %v is damaged", s.frame)}.Calls(nil)
}

// prefetch reads all that the calls show, and reports whether none of it is in doubt.
func (c *chain) prefetch() bool {
	isWhole := c.err == nil
	for _, at := range c.frames {
		isWhole = unwind.ReadScopes(c.runtime.mem, suspendedCall{c.runtime, at}.Calls(nil))[0].Doubts == nil && isWhole
	}
	return isWhole
}
