package machine

import "github.com/jitbt/jitbt/internal/target"

func (a arm64) Effect(pc target.Addr, buffer []Change) Effect {
	in := a.at(pc)
	e := Effect{Changes: buffer, Control: Continue, Next: pc + a64Size, To: Operand{Reg: in.rn()}}
	if in.isDirectCall() || in.isJump() || in.isBranch() {
		e.To = constant(in.destination(pc))
	}
	switch {
	case in.isTrap():
		e.Control = Halt
	case in.isCall():
		e.Control = Call
	case in.isJump() || in.isIndirectJump():
		e.Control = Jump
	case in.isBranch():
		e.Control = Branch
	case in.isReturn():
		if e.Control = Return; in.rn() == target.XSP { // which retaa and retab have there
			e.To.Reg = target.X30
		}
	case !e.a64Arithmetic(in, pc) && !e.a64Transfer(in):
		e.a64Other(in)
	}
	return e
}

// orZero takes register 31 for the zero register.
func orZero(reg target.Reg) Operand {
	if reg == target.XSP {
		reg = Zero
	}
	return Operand{Reg: reg}
}

// a64Arithmetic models what needs the pc or a second register, and so is beyond an a64Path.
func (e *Effect) a64Arithmetic(in a64, pc target.Addr) bool {
	const subtracts, pageBits = 30, 12
	sum, distance := Add, in.signed(5, 19)<<2|in.field(29, 2)
	if in.has(subtracts) {
		sum = Subtract
	}
	switch rd := in.rd(); {
	case in.is(0xbfe0e000, 0x8b206000): // add and sub that can name sp
		e.set(Scratch, ShiftLeft, orZero(in.rm()), constant(in.field(10, 3)))
		e.set(rd, sum, Operand{Reg: in.rn()}, Operand{Reg: Scratch})
	case in.is(0xffe003ff, 0xeb2003ff): // cmp sp
	case rd == target.XSP:
		return false
	case in.is(0xbfe00000, 0x8b000000): // add, sub
		e.set(Scratch, ShiftLeft, orZero(in.rm()), constant(in.field(10, 6)))
		e.set(rd, sum, orZero(in.rn()), Operand{Reg: Scratch})
	case in.is(0xff800000, 0xf2800000): // movk
		shift := 16 * in.field(21, 2)
		e.set(Scratch, And, Operand{Reg: rd}, constant(^(int64(0xffff) << shift)))
		e.move(rd, Operand{Scratch, in.field(5, 16) << shift})
	case in.is(0x9f000000, 0x90000000): // adrp
		e.move(rd, constant((pc>>pageBits).Add(distance)<<pageBits))
	case in.is(0x9f000000, 0x10000000): // adr
		e.move(rd, constant(pc.Add(distance)))
	case in.is(0xff000000, 0x58000000): // ldr from a literal
		e.load(rd, constant(pc.Add(in.signed(5, 19)*a64Size)))
	default:
		return false
	}
	return true
}

// a64Transfer models the loads and stores of general registers at a fixed offset.
func (e *Effect) a64Transfer(in a64) bool {
	const loads = 22
	size, isLoad := int64(1)<<in.field(30, 2), in.field(loads, 2) != 0
	regs := []target.Reg{in.rd()}
	var offset, mode int64
	switch {
	case in.is(0xfe000000, 0xa8000000): // ldp, stp
		regs, size, isLoad = append(regs, in.rt2()), target.WordSize, in.has(loads)
		offset, mode = in.signed(15, 7)*size, in.field(23, 2)
	case size == target.WordSize && in.field(loads, 2) > 1: // prfm
		return false
	case in.is(0x3f000000, 0x39000000): // ldr and str with a scaled offset
		offset = in.field(10, 12) * size
	case in.is(0x3f200000, 0x38000000): // with a small signed one
		offset, mode = in.signed(12, 9), in.field(10, 2)
	default:
		return false
	}
	e.move(Scratch, Operand{Reg: in.rn()}) // the base may be among those loaded
	at := Operand{Scratch, offset}
	if mode == postIndex {
		at.Offset = 0
	}
	for _, reg := range regs {
		switch {
		case !isLoad && size == target.WordSize:
			e.store(at, orZero(reg))
		case !isLoad:
			e.overwrite(at, size)
		case reg == target.XSP:
		case size == target.WordSize:
			e.load(reg, at)
		default:
			e.clobber(target.SetOf(reg))
		}
		at = at.plus(size)
	}
	if mode == postIndex || mode == preIndex {
		e.move(in.rn(), Operand{Scratch, offset})
	}
	return true
}

// a64Other reads the changes off a path of one instruction.
func (e *Effect) a64Other(in a64) {
	p := newA64Path(0)
	p.run(in)
	for i, after := range p.regs {
		switch reg := target.Reg(i); {
		case after == initial(reg):
		case after.kind == number:
			e.move(reg, constant(after.offset))
		case after.kind == fromBase:
			e.move(reg, Operand{after.base, after.offset})
		default:
			e.clobber(target.SetOf(reg))
		}
	}
}

func (a arm64) MayBeginFrame(pc target.Addr) bool {
	in := a.at(pc)
	if in.rn() != target.XSP {
		return false
	}
	p := newA64Path(pc)
	p.run(in)
	subtractsRegister := in.is(0xffe0001f, 0xcb20001f)
	return subtractsRegister || p.regs[target.XSP].isFrom(target.XSP) && p.regs[target.XSP].offset < 0
}

// MayFollowTrap is false, since brk leaves the pc at itself.
func (arm64) MayFollowTrap(target.Addr) bool { return false }

func (arm64) Popped(target.Addr) int64 { return 0 }
