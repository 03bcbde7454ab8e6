package machine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// A value is the content of a register or of memory. Its bits are zero if unknown.
type value struct {
	bits  target.Addr
	known bool
}

// A store is a write that a path would have made.
type store struct {
	at   target.Addr
	size target.Addr
	value
}

func (s store) overlaps(at target.Addr, size uint8) bool {
	return at < s.at+s.size && s.at < at+target.Addr(size)
}

func apply(op isa.Op, size uint8, a, b value) value {
	if !a.known || !b.known {
		return value{}
	}
	return value{target.Addr(op.Apply(size, int64(a.bits), int64(b.bits))), true}
}

func (s *SimState) reg(reg target.Reg) value {
	switch reg {
	case isa.Zero:
		return value{known: true}
	case isa.Scratch:
		return s.scratch
	}
	bits, ok := s.Regs.Get(reg)
	return value{bits, ok}
}

func (s *SimState) setReg(reg target.Reg, v value) {
	switch {
	case reg == isa.Zero:
	case reg == isa.Scratch:
		s.scratch = v
	case v.known:
		s.Regs.Set(reg, v.bits)
	default:
		s.Regs.Forget(target.SetOf(reg))
	}
}

func (s *SimState) operand(o isa.Operand) value {
	added := value{known: true}
	if o.Scale != 0 {
		added = s.reg(o.Index)
	}
	added.bits = (added.bits * target.Addr(o.Scale)).Add(o.Offset)
	return apply(isa.Add, target.WordSize, s.reg(o.Reg), added)
}

func (s *SimState) load(at value, size uint8) value {
	if !at.known {
		return value{}
	}
	for _, earlier := range slices.Backward(s.stores) {
		if earlier.at == at.bits && earlier.size >= target.Addr(size) {
			return apply(isa.Move, size, earlier.value, at)
		} else if earlier.overlaps(at.bits, size) {
			return value{}
		}
	}
	bits, err := s.code.mem.Uint(at.bits, int(size))
	return value{target.Addr(bits), err == nil}
}

// holds reports whether an instruction's condition is met, and whether that is known.
func (s *SimState) holds(in *isa.Instruction) (holds, known bool) {
	if in.Condition&^1 != isa.BitsClear {
		return in.Condition.Holds(s.Regs.Flags)
	}
	tested := s.reg(in.Tested.Reg)
	return tested.known && (int64(tested.bits)&in.Tested.Offset != 0) == (in.Condition == isa.BitsSet), tested.known
}

// run does what an instruction does, other than move the pc. A store to an
// unknown address is taken to miss the words that link frames.
func (s *SimState) run(in *isa.Instruction) {
	for _, c := range in.Changes {
		a, b := s.operand(c.A), s.operand(c.B)
		if c.SetsFlags {
			if s.Regs.Flags = (target.Flags{}); a.known && b.known {
				s.Regs.Flags = c.Op.Flags(c.Size, int64(a.bits), int64(b.bits))
			}
		}
		switch c.Op {
		case isa.Overwrite:
			b = value{}
			fallthrough
		case isa.Store:
			if a.known {
				s.stores = append(s.stores, store{a.bits, target.Addr(c.Size), b})
			}
		case isa.Load:
			s.setReg(c.Reg, s.load(a, c.Size))
		case isa.Select:
			// A conditional move to sp repairs it after a callee that has moved it, and no callee does here.
			if holds, known := s.holds(in); c.Reg == s.code.arch.SP || known && !holds {
				a = b
			} else if !known {
				a = value{}
			}
			s.setReg(c.Reg, apply(isa.Move, c.Size, a, a))
		default:
			s.setReg(c.Reg, apply(c.Op, c.Size, a, b))
		}
	}
	end := s.fill(in.Fill)
	if s.Regs.Forget(in.Clobbers); in.ClobbersFlags {
		s.Regs.Flags = target.Flags{}
	}
	if end.known {
		s.setReg(in.Fill.Pointer, end)
	}
}

// fill overwrites what a Fill does, and returns where that ends.
func (s *SimState) fill(f isa.Fill) (end value) {
	if f.Size == 0 {
		return value{}
	}
	at, count := s.reg(f.Pointer), s.operand(f.Count)
	if !at.known || !count.known {
		return value{}
	}
	size := count.bits * target.Addr(f.Size)
	if size != 0 {
		s.stores = append(s.stores, store{at: at.bits, size: size})
	}
	return value{at.bits + size, true}
}
