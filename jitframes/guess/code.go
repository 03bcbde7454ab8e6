package guess

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A call is a direct one that may have led to a site.
type call struct {
	callee target.Addr
	site
}

func siteOf(frame *unwind.Frame) site { return site{frame.PC, frame.Interrupted} }

// callerAt is the caller whose return address is in slot.
func (s *solver) callerAt(slot target.Addr, evidence string) (caller, bool) {
	pc, err := s.mem.Word(slot)
	return caller{slot: slot, pc: pc, sp: slot + target.WordSize, evidence: evidence}, err == nil
}

// unaligned returns the frame as it will be once it has taken back a saved sp.
func (s *solver) unaligned(frame *unwind.Frame) *unwind.Frame {
	offset, next, ok := s.code.RestoresSP(frame.PC)
	if !ok {
		return frame
	}
	sp, err := s.mem.Word(frame.SP.Add(offset))
	if err != nil || sp-frame.SP >= maxFrameSize {
		return frame
	}
	later := &unwind.Frame{PC: next, SP: sp, Regs: frame.Regs, Interrupted: true}
	later.Regs.Set(s.arch.SP, sp)
	return later
}

// byLayout reads the frame off the instructions, mostly those up to a return.
func (s *solver) byLayout(frame *unwind.Frame) (caller, bool) {
	layout := s.layouts.Get(s.mem, siteOf(frame), func() *machine.Layout {
		if layout, ok := s.code.Layout(frame.PC, frame.Interrupted, 0, 0); ok && layout.ReturnIn == 0 {
			return &layout
		}
		return nil
	})
	if layout == nil {
		return caller{}, false
	}
	base, known := frame.Regs.Get(layout.Base)
	cfa := base.Add(layout.Offset)
	if !known || cfa <= frame.SP || layout.Size != 0 && cfa != frame.SP.Add(layout.Size) {
		return caller{}, false
	}
	found, ok := s.callerAt(cfa-target.WordSize, "the instructions around the pc")
	found.sp = cfa.Add(layout.Popped)
	if layout.Unchanged.Has(s.arch.FP) {
		found.fp, _ = frame.Regs.Get(s.arch.FP)
	}
	for _, saved := range layout.Saved {
		if saved.Reg == s.arch.FP {
			found.fp, _ = s.mem.Word(cfa.Add(saved.Offset)) // zero, so unknown, on failure
		}
	}
	return found, ok
}

// byFramePointer follows the frame pointer only if this code set it. Otherwise
// it may be an outer frame's, and would skip the frames between.
func (s *solver) byFramePointer(frame *unwind.Frame) (caller, bool) {
	fp, known := frame.Regs.Get(s.arch.FP)
	if !known || fp < frame.SP || !s.prologue(frame).SetsFP {
		return caller{}, false
	}
	return s.callerAbove(fp)
}

// callerAbove is the caller of the frame that fp points at.
func (s *solver) callerAbove(fp target.Addr) (caller, bool) {
	found, ok := s.callerAt(fp+target.WordSize, "the frame pointer")
	found.fp, _ = s.mem.Word(fp)
	return found, ok
}

func (s *solver) prologue(frame *unwind.Frame) machine.Prologue {
	return s.prologues.Get(s.mem, siteOf(frame), func() machine.Prologue {
		return s.code.Prologue(frame.PC, frame.Interrupted)
	})
}

func (s *solver) route(callee target.Addr, frame *unwind.Frame) machine.Route {
	return s.routes.Get(s.mem, call{callee, siteOf(frame)}, func() machine.Route {
		const cost = 1 << 8
		s.wasted += cost
		return s.code.Route(callee, frame.PC, frame.Interrupted)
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
	if callee == 0 {
		return possible
	}
	route, size := s.route(callee, frame), int64(to.sp-frame.SP)
	// A jump is a tail call, or goes to code that shares the frame, as from an interpreter.
	leads := func(exit int64) bool { return exit <= target.WordSize || exit == size }
	switch {
	case route.Arrives && route.Size == size:
		return exact
	case route.Arrives && route.Size != 0:
		return doubtful
	case route.Arrives || slices.ContainsFunc(route.Exits, leads):
		return possible
	}
	return impossible
}
