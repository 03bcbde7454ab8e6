package guess

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A call is one that may have led to a site.
type call struct {
	callee target.Addr
	site
}

func (s *solver) route(callee target.Addr, frame *unwind.Frame) machine.Route {
	return s.routes.Get(s.mem, call{callee, siteOf(frame)}, func() machine.Route {
		s.wasted += routeCost
		return s.pushing.Route(callee, frame.PC, frame.Interrupted)
	})
}

// canReturnTo checks a caller that the code points at. A signal handler has no call.
func (s *solver) canReturnTo(frame *unwind.Frame, to caller) bool {
	callee, ok := unwind.FollowsCall(s.walker.Space, to.pc)
	if !ok {
		_, isSignal := s.code.SignalContext(to.pc)
		return isSignal || s.code.IsFiberBase(to.pc)
	}
	// Generated code is patched, so a call in it may by now lead elsewhere.
	if callee == 0 || s.walker.Space.IsGenerated(to.pc) {
		return true
	}
	route := s.route(callee, frame)
	return route.Arrives || len(route.Exits) > 0
}

// A fit says how well a return address suits a frame.
type fit int

const (
	impossible fit = iota
	// doubtful calls lead to the frame's code, but seem to give it another size.
	doubtful
	possible
	// exact calls lead to the frame's code, and give it just this size.
	exact
)

// fit checks a caller that was merely found on the stack.
func (s *solver) fit(frame *unwind.Frame, to caller) fit {
	callee, ok := unwind.FollowsCall(s.walker.Space, to.pc)
	if !ok {
		return impossible
	}
	size := int64(to.sp - frame.SP)
	if callee != 0 {
		return fitOf(s.route(callee, frame), size)
	}
	// The pointer may have changed since the call, so it can only confirm.
	if pointer, ok := s.pushing.CalledPointer(to.pc); ok {
		if callee, err := s.mem.Word(pointer); err == nil && fitOf(s.route(callee, frame), size) == exact {
			return exact
		}
	}
	return possible
}

func fitOf(route machine.Route, size int64) fit {
	isTailCall := func(exit int64) bool { return exit <= target.WordSize }
	switch {
	case route.Arrives && route.Size == size:
		return exact
	case route.Arrives && route.Size != 0:
		return doubtful
	case size > target.WordSize && slices.Contains(route.Exits, size):
		return exact // an interpreter jumps to code that shares its frame
	case route.Arrives || slices.ContainsFunc(route.Exits, isTailCall):
		return possible
	}
	return impossible
}
