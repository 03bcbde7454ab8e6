package jitcode

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// LookAheadEvents leaves out those amid a prologue or an epilogue, where the frame pointer says nothing.
const LookAheadEvents = machine.Returns | machine.Calls | machine.Branches | machine.JumpsThrough | machine.LoadsSP

// Decode returns the instruction at pc.
func (m *Map) Decode(pc addr) isa.Instruction { return machine.For(m.Arch, m.Mem).Decode(pc, nil) }

// Transfer decodes a push (isa.Store) or a pop (isa.Load) of a register. next is zero for any other instruction.
func (m *Map) Transfer(op isa.Op, pc addr) (reg target.Reg, next addr) {
	in := m.Decode(pc)
	if in.Control != isa.Continue || len(in.Changes) != 2 || in.Changes[0].Op != op || in.Changes[1].Reg != m.Arch.SP {
		return 0, 0
	}
	if reg = in.Changes[0].Reg; op == isa.Store {
		reg = in.Changes[0].B.Reg
	}
	if reg >= isa.Scratch {
		return 0, 0
	}
	return reg, in.Next
}

// decode is Decode within the block.
func (b *Block) decode(pc addr) isa.Instruction {
	if !b.Contains(pc) {
		return isa.Instruction{}
	}
	return b.m.Decode(pc)
}

// Has reports whether the block has a sequence at pc. What cannot be read matches nothing.
func (b *Block) Has(pc addr, sequence []byte) bool {
	return b.Contains(pc) && int(b.End-pc) >= len(sequence) && bytes.Equal(b.m.Mem.Reader().Bytes(pc, len(sequence)), sequence)
}

// Follows reports whether a sequence ends at pc.
func (b *Block) Follows(pc addr, sequence []byte) bool {
	return b.Has(pc-addr(len(sequence)), sequence)
}

// FollowsCallToIC reports whether pc may follow Baseline's call to an inline cache. b may be nil.
func (b *Block) FollowsCallToIC(pc addr) bool { return b != nil && b.Follows(pc, b.m.CallIC) }

// FollowsCallOut reports whether pc follows a direct call to other JIT code. b may be nil.
func (b *Block) FollowsCallOut(pc addr) bool {
	callee := b.CalledBefore(pc)
	return callee != 0 && !b.Contains(callee) && b.m.BlockAt(callee) != nil
}

// CalledBefore returns the target of the direct call that pc follows, or zero. b may be nil.
func (b *Block) CalledBefore(pc addr) (callee addr) {
	if b != nil && b.Contains(pc-1) {
		callee, _ = machine.For(b.m.Arch, b.m.Mem).CallBefore(pc)
	}
	return callee
}

// JumpAt returns the target of the direct jump at pc, or zero.
func (b *Block) JumpAt(pc addr) addr {
	if in := b.decode(pc); in.Control == isa.Jump {
		return in.JumpTarget()
	}
	return 0
}

// toggledJump is JumpAt for a jump that may be disabled.
func (b *Block) toggledJump(pc addr) addr {
	switch in := b.decode(pc); {
	case in.Next-pc != b.m.ToggleSize:
		return 0
	case b.Has(pc, b.m.DisabledJump):
		return in.Next.Add(in.Comparison().B.Offset)
	}
	return b.JumpAt(pc)
}

// LinksFrame reports whether the code at pc pushes the frame pointer and points it there.
func (b *Block) LinksFrame(pc addr) bool {
	return b.Has(pc, b.m.LinkFrame) || b.Has(pc, b.m.EnterFrame)
}

// AddsToSP returns the constant that the instruction at pc adds to sp, and the next instruction.
// For any other instruction it returns zero and pc.
func (b *Block) AddsToSP(pc addr) (amount int64, next addr) {
	if in := b.decode(pc); len(in.Changes) == 1 && in.Changes[0].Reg == b.m.Arch.SP && in.Changes[0].B.IsConstant() {
		switch change := in.Changes[0]; change.Op {
		case isa.Add:
			return change.B.Offset, in.Next
		case isa.Subtract:
			return -change.B.Offset, in.Next
		}
	}
	return 0, pc
}

// ResumesGenerator reports whether pc is in the code that builds the frame of a generator for its caller,
// to which it will return at back. That code is called from just before back, where a jump leads over it.
func (b *Block) ResumesGenerator(back, pc addr) bool {
	start := b.CalledBefore(back)
	return b.Contains(start) && start <= pc && pc < b.JumpAt(back)
}
