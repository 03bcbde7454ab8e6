package main

import (
	"errors"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A place is a frame as gdb knows it.
type place struct {
	Level  int
	PC, SP target.Addr
	// secondCFA, unless zero, tells apart frames that share the other two.
	secondCFA target.Addr
}

// A stack keeps our own walk in step with gdb's. gdb unwinds the native frames
// itself, but ours goes through them too: a runtime thus sees the same walk as
// it does without gdb, and gdb is spared register reads that take it quadratic time.
type stack struct {
	engine            func() *engine.Engine
	thread            unwind.Thread
	top               target.Registers
	gdbWouldMisunwind func(pc target.Addr) bool

	walk   *unwind.Walk // nil until gdb meets a frame that may be ours
	walked int
	merge  *unwind.Merge // nil until calls are wanted
	// isCutShort means that a backtrace has shown a gap, or has ended before gdb's last frame.
	isCutShort bool
	// hasDescended is the isBelowCallees of the last frame that was claimed.
	hasDescended bool
	// claimed holds, by gdb's level, the frames that may have a runtime's calls.
	claimed map[int]*claimedFrame
	// deadEnd is the pc of a native frame ahead that lacks a register. gdb would
	// fail there with a bare error, and lose the frames just before it.
	deadEnd target.Addr
	scoped  scopedFrame
}

type claimedFrame struct {
	unwind.Frame
	caller target.Registers
	// last means that there is no caller; stop says why, unless that is as it should be.
	last bool
	stop error
	// needed means that gdb cannot be left to this native frame.
	needed bool
	// followsCallee means that gdb takes the pc for a return address, as it is not the newest frame or under a signal's.
	followsCallee    bool
	interruptsCaller bool
	// isBelowCallees means that the stack has changed to a lower one, in this frame or a newer one.
	isBelowCallees bool
}

// isOurs reports whether gdb is to take the frame's caller from us.
func (f *claimedFrame) isOurs() bool {
	lacksCFI := (f.Via == unwind.ViaCode || f.Via == unwind.ViaFramePointer) && !f.Signal && !f.last
	return f.Runtime != nil || lacksCFI || f.needed || f.Via == unwind.ViaGap || errors.Is(f.stop, unwind.ErrNotRecovered)
}

// unknownCFA lies amid addresses that no process can map.
const unknownCFA = 1 << 62

// cfaForGDB returns the address from which gdb reckons a native frame's
// variables. Where it is not known, reading them must fail.
func (f *claimedFrame) cfaForGDB() target.Addr {
	if f.Via == unwind.ViaGap {
		return f.SP + target.WordSize // gdb goes on only to a frame that lies above this one
	}
	if f.Runtime == nil && f.CFA == 0 {
		return unknownCFA
	}
	if f.Runtime != nil && f.interruptsCaller {
		return f.CFA // a handler's stack may lie above; see stack_switches.go
	}
	return max(f.CFA, f.SP)
}

// callerForGDB returns the registers to give gdb. gdb has no way to be told
// that a frame is the last, but it drops a frame that repeats its callee, and
// stops there. So the last frame is given as its own caller.
func (f *claimedFrame) callerForGDB() *target.Registers {
	if f.last {
		return &f.Regs
	}
	return &f.caller
}

// start begins a walk at the newest frame.
func (s *stack) start() *unwind.Walk { return s.engine().Walker.StartThread(s.thread, s.top, true) }

func (s *stack) merged() *unwind.Merge {
	if s.merge == nil {
		s.merge = s.engine().Walker.Merge(s.thread)
	}
	return s.merge
}

// resume starts again from a frame that only gdb could reach, as it can
// beyond a call that it made itself.
func (s *stack) resume(regs target.Registers) {
	s.walk, s.walked = s.engine().Walker.StartThread(s.thread, regs, false), 0
}

// follow moves on to gdb's frame. It returns nil if the walk does not come by it.
func (s *stack) follow(at place) *claimedFrame {
	if callee := s.claimed[at.Level-1]; callee != nil && callee.last && callee.isOurs() {
		return callee
	}
	if s.walk == nil {
		s.walk = s.start()
	}
	if !seek(s.walk, &s.walked, at) {
		return nil
	}
	found := &claimedFrame{Frame: *s.walk.Frame(), last: true, stop: s.walk.Err()}
	if caller := s.walk.Caller(); caller != nil {
		found.caller, found.last, found.interruptsCaller = caller.Regs, false, caller.Interrupted
		if found.Runtime != nil {
			s.findDeadEnd(caller)
		}
	}
	found.followsCallee = s.walk.FollowsCallee()
	s.hasDescended = found.followsCallee && (s.hasDescended || found.CFA != 0 && found.CFA < found.SP)
	found.isBelowCallees = s.hasDescended
	if found.last {
		found.Gap = nil // gdb may get further; see leftOver
	}
	found.needed = !found.Signal && s.gdbWouldMisunwind(found.LookupPC())
	if s.claimed == nil {
		s.claimed = map[int]*claimedFrame{}
	}
	s.claimed[at.Level] = found
	return found
}

// findDeadEnd looks ahead through native frames whose frame pointer is unknown.
func (s *stack) findDeadEnd(from *unwind.Frame) {
	walker := s.engine().Walker
	atRisk := func(frame *unwind.Frame) bool {
		return frame != nil && !frame.Regs.Known().Has(walker.Space.Arch.FP) && walker.Owner(frame.LookupPC()) == nil
	}
	if !atRisk(from) {
		return
	}
	walk := walker.Start(from.Regs, from.Interrupted)
	for walk.Next() && atRisk(walk.Caller()) {
	}
	if errors.Is(walk.Err(), unwind.ErrNotRecovered) {
		s.deadEnd = walk.Frame().PC
	}
}

// walkTo makes a fresh walk that stands at gdb's frame, or nil.
func (s *stack) walkTo(at place, trace *unwind.Trace) *unwind.Walk {
	walk := s.start()
	walk.Trace = trace
	if frame := s.claimed[at.Level]; frame != nil {
		at.secondCFA = frame.SecondCFA
	}
	if !seek(walk, new(int), at) {
		return nil
	}
	return walk
}

// seek advances a walk to gdb's frame, counting in walked. gdb adds inlined and
// tail-call frames but drops none, so its level bounds the search.
func seek(walk *unwind.Walk, walked *int, at place) bool {
	for *walked <= at.Level && walk.Next() {
		*walked++
		if frame := walk.Frame(); frame.PC == at.PC && frame.SP == at.SP && (at.secondCFA == 0 || frame.SecondCFA == at.secondCFA) {
			return true
		}
	}
	return false
}
