package jit

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The loop stores a frame's instruction pointer at every instruction. A trace does so only at
// those that may "escape" to other code, and the next instruction then checks that the trace
// is still valid. So the pointer is right from its store until that check, or until another
// frame becomes the innermost.

// MayLag reports whether the innermost frame of a loop may have run on past the instruction
// that it records. loop is nil if the walk has not reached it.
func (c *Code) MayLag(loop *unwind.Frame) bool {
	if loop == nil {
		return c.hasTraces()
	}
	newer, _ := loop.Newer.(*frame)
	switch {
	case newer == nil || newer.kind == trampolineKind:
		callee, _ := unwind.FollowsCall(c.space, loop.PC)
		return !loop.Interrupted && callee != 0 && callee == c.sharedStub
	case newer.kind == stubKind:
		newer = newer.callee
	}
	return newer == nil || !c.hasStoredInstruction(newer)
}

// MayLagInCall is MayLag for a loop that has called on into Python, or has let go of the interpreter.
func (c *Code) MayLagInCall(loop *unwind.Frame) bool {
	if c.convention == nil || !c.convention.freesUnrecorded {
		return false
	}
	if loop != nil {
		// The nearest trace may be that of a newer loop.
		if stub, _ := loop.Newer.(*frame); stub == nil || stub.callerSP != loop.SP {
			return false
		}
	}
	return c.MayLag(loop)
}

// hasStoredInstruction reports whether a trace has done so on every path to its pc, and has not moved on since.
func (c *Code) hasStoredInstruction(f *frame) bool {
	instruction, _ := c.layout.Frame.Instruction.Lookup()
	innermost, _ := c.layout.Thread.Frame.Lookup()
	stores := func(change isa.Change) bool {
		return change.Op != isa.Load && accesses(change, c.convention.frame, int64(instruction))
	}
	movesOn := func(change isa.Change) bool {
		checksValidity := change.Op == isa.Load && change.Size == 1 && change.A.Scale == 0 && change.A.Offset == c.convention.validAt
		return checksValidity || change.Op != isa.Load && accesses(change, c.convention.thread, int64(innermost))
	}
	var in isa.Instruction
	does := func(pc addr, what func(isa.Change) bool) bool {
		in = c.machine.Decode(pc, in.Changes[:0])
		return slices.ContainsFunc(in.Changes, what)
	}
	marks := f.trace.flow.LastMarks(f.pc, func(pc addr) bool {
		return does(pc, stores) || slices.ContainsFunc(in.Changes, movesOn) || in.JumpsThrough()
	})
	// An indirect jump might lead anywhere for all that the flow knows, but a trace's go to other traces.
	marks = slices.DeleteFunc(marks, func(pc addr) bool { return !does(pc, stores) && in.JumpsThrough() })
	// An interrupted instruction has yet to run.
	return len(marks) > 0 && !slices.ContainsFunc(marks, func(pc addr) bool { return f.interrupted && pc == f.pc || !does(pc, stores) })
}
