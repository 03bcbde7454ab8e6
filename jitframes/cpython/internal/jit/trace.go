package jit

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	// maxTrace is CPython's own limit on the size of one, and few are above usualTrace.
	maxTrace, usualTrace = 1 << 20, 16 << 10
	// maxStub is about twice the size of the longest.
	maxStub = 256
	// maxPreamble bounds the instructions that a trace without a stub runs before it uses its thread's record of the JIT.
	maxPreamble = 12
)

// A trace starts on a page, with its stub if it has one.
type trace struct {
	// end follows the last instruction that can be reached, since the next page may be another JIT's.
	start, end addr
	flow       *machine.Flow
}

func (c *Code) tracePieceAt(pc addr) piece {
	mapping, _ := c.space.Mapping(pc)
	for page := pc &^ (target.PageSize - 1); mapping.Contains(page) && pc-page < maxTrace; page -= target.PageSize {
		switch t := c.traceOn(page); {
		case t == nil:
		case pc < t.start:
			return piece{kind: stubKind, start: page, end: t.start, trace: t}
		case pc < t.end:
			return piece{kind: traceKind, start: t.start, end: t.end, trace: t}
		case c.convention.hasStub: // otherwise an exit that happens to start a page may have been taken for a trace
			return piece{}
		}
	}
	return piece{}
}

// traceOn returns the trace that starts on a page, or nil.
func (c *Code) traceOn(page addr) *trace {
	return c.traces.Get(c.space.Mem, page, func() *trace {
		start := c.traceStart(page)
		for size := addr(usualTrace); start != 0 && size <= maxTrace; size *= 4 {
			flow := c.machine.ReadFlow(start, start+size, nil)
			if flow == nil {
				break
			}
			if end, goesOn := flow.Extent(); !goesOn || size == maxTrace {
				return &trace{start, end, flow}
			}
		}
		return nil
	})
}

// traceStart returns zero unless a page starts as the pages of a trace do.
func (c *Code) traceStart(page addr) addr {
	if c.convention.hasStub {
		return c.calleeOfStub(page)
	}
	// A trace makes itself the thread's current one. The code for exits that have no trace reads the next word, or clears this one.
	current, known := c.layout.Thread.Executor.Lookup()
	usesRecord := func(change isa.Change) bool {
		return accesses(change, c.convention.thread, int64(current)) || accesses(change, c.convention.thread, int64(current)+target.WordSize)
	}
	in := c.machine.Decode(page, nil)
	for range maxPreamble {
		if !known || in.Control != isa.Continue {
			break
		} else if slices.ContainsFunc(in.Changes, usesRecord) {
			return page
		}
		in = c.machine.Decode(in.Next, in.Changes[:0])
	}
	return 0
}

// accesses reports whether a change loads or stores the word at an offset from a register.
func accesses(change isa.Change, base target.Reg, offset int64) bool {
	return change.Op >= isa.Load && change.Size == target.WordSize && change.A.Reg == base && change.A.Scale == 0 && change.A.Offset == offset
}

// calleeOfStub returns the trace that an entry stub calls, or zero for other code. A stub takes a frame,
// its stack and a thread state as a C function does, and passes them on in the convention's registers.
func (c *Code) calleeOfStub(stub addr) addr {
	const anySP, anyFrame, anyThread = 1 << 63, 1, 2
	if first := c.machine.Decode(stub, nil); !first.IsNop && !slices.ContainsFunc(first.Changes, func(change isa.Change) bool { return change.Reg == target.RSP }) {
		return 0
	}
	var regs target.Registers
	regs.Set(target.RIP, stub)
	regs.Set(target.RSP, anySP)
	regs.Set(target.RDI, anyFrame)
	regs.Set(target.RDX, anyThread)
	for s := range machine.Simulate(c.space.Arch, c.space.Mem, regs, machine.AllEvents) {
		frame, _ := s.Regs.Get(c.convention.frame)
		thread, _ := s.Regs.Get(c.convention.thread)
		if s.Event == machine.Calls && frame == anyFrame && thread == anyThread && s.Target > s.PC && s.Target-stub < maxStub {
			return s.Target
		} else if s.Event == machine.Calls || s.PC-stub >= maxStub {
			break
		}
	}
	return 0
}

// hasTraces reports whether the JIT has compiled anything.
func (c *Code) hasTraces() bool {
	return c.convention != nil && c.hasSome.Get(c.space.Mem, func() bool {
		return slices.ContainsFunc(c.space.Mappings(), func(m target.Mapping) bool {
			return m.Executable && c.pieceAt(m.Start).trace != nil
		})
	})
}
