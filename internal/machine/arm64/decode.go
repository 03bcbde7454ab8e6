package arm64

import (
	"math/bits"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

const word = target.WordSize

var (
	scratch = isa.Operand{Reg: isa.Scratch}

	// These are indexed by fields of an instruction.
	sums       = [2]isa.Op{isa.Add, isa.Subtract}
	logicalOps = [4]isa.Op{isa.And, isa.Or, isa.Xor, isa.And}
	shifts     = [3]isa.Op{isa.ShiftLeft, isa.ShiftRight, isa.ShiftRightSigned}
	// conditions has one for each pair of codes. The second of a pair tests the opposite.
	conditions = [8]isa.Condition{isa.Equal, isa.Below | 1, isa.Negative, isa.Overflow, isa.BelowOrEqual | 1, isa.Less | 1, isa.LessOrEqual | 1}
)

// A decoder restates one instruction. Signing a register or checking its signature counts as no change.
type decoder struct {
	isa.Instruction
	in encoding
	// size is that of its registers, if it computes.
	size uint8
}

// Decode says what the instruction at pc does. Its Changes are appended to buffer.
func (a Code) Decode(pc target.Addr, buffer []isa.Change) isa.Instruction {
	in := a.at(pc)
	d := decoder{in: in, size: 4 << in.field(31, 1)}
	d.PC, d.Next, d.Changes, d.Control = pc, pc+Size, buffer, isa.Continue
	switch {
	case in.isTrap():
		d.Control = isa.Trap
	case in.isDirectCall():
		d.Control, d.To = isa.Call, isa.Constant(in.destination(pc))
	case in.isCall():
		d.Control, d.To.Reg = isa.Call, in.rn()
	case in.isJump():
		d.Control, d.To = isa.Jump, isa.Constant(in.destination(pc))
	case in.isIndirectJump():
		d.Control, d.To.Reg = isa.Jump, in.rn()
	case in.isReturn():
		d.Control, d.To.Reg = isa.Return, min(in.rn(), target.X30) // retaa and retab have 31 there
	case in.isBranch():
		d.branch()
	case in.is(0x1c000000, 0x10000000):
		d.withImmediate()
	case in.is(0x0e000000, 0x0a000000):
		d.withRegisters()
	case in.is(0x0a000000, 0x08000000):
		d.memory()
	case in.is(0xfffff01f, nop): // and other hints
		d.IsNop = in == nop
	default:
		d.other()
	}
	return d.Instruction
}

// orZero takes register 31 for the zero register, and not for sp.
func orZero(reg target.Reg) target.Reg {
	if reg == target.XSP {
		return isa.Zero
	}
	return reg
}

func value(reg target.Reg) isa.Operand { return isa.Operand{Reg: orZero(reg)} }

func (d *decoder) clobber(regs ...target.Reg) {
	d.Clobbers |= target.SetOf(regs...) &^ target.SetOf(target.XSP)
}

func condition(code int64) isa.Condition { return conditions[code>>1] ^ isa.Condition(code&1) }

func (d *decoder) branch() {
	in := d.in
	d.Control, d.To = isa.Branch, isa.Constant(in.destination(d.PC))
	d.Condition, d.Tested = isa.BitsClear|isa.Condition(in.field(24, 1)), value(in.rd())
	switch {
	case in.isBitBranch():
		d.Tested.Offset = 1 << (in.field(31, 1)<<5 | in.field(19, 5))
	case in.has(30):
		d.Condition = condition(in.field(0, 4))
	default: // cbz, cbnz
		d.Tested.Offset = isa.Move.Apply(d.size, -1, 0)
	}
}

// compute gives rd a result. One that sets the flags cannot go to sp.
func (d *decoder) compute(op isa.Op, setsFlags bool, rd target.Reg, a, b isa.Operand) {
	if setsFlags {
		d.EmitWithFlags(op, d.size, orZero(rd), a, b)
	} else {
		d.Emit(op, d.size, rd, a, b)
	}
}

func (d *decoder) withImmediate() {
	in, rd := d.in, orZero(d.in.rd())
	opcode, shift := in.field(29, 2), 16*in.field(21, 2)
	switch {
	case in.isAddress():
		d.EmitMove(rd, isa.Constant(in.address(d.PC)))
	case in.is(0x1f800000, 0x11000000): // add, sub
		op, left, n := sums[opcode>>1], isa.Operand{Reg: in.rn()}, in.field(10, 12)<<(12*in.field(22, 1))
		if !in.has(29) {
			op, left, n = isa.Move, left.Plus(op.Apply(word, 0, n)), 0
		}
		d.compute(op, in.has(29), in.rd(), left, isa.Constant(n))
	case in.is(0x1f800000, 0x12000000): // and, orr, eor
		d.compute(logicalOps[opcode], opcode == 3, in.rd(), value(in.rn()), isa.Constant(in.bitmask()))
	case in.is(0x7f800000, 0x72800000): // movk
		d.Emit(isa.And, d.size, isa.Scratch, value(rd), isa.Constant(^(int64(0xffff) << shift)))
		d.Emit(isa.Move, d.size, rd, scratch.Plus(in.field(5, 16)<<shift), isa.Constant(0))
	case in.is(0x3f800000, 0x12800000): // movn, movz
		d.EmitMove(rd, isa.Constant(isa.Xor.Apply(d.size, in.field(5, 16)<<shift, opcode>>1-1)))
	case in.is(0x3f800000, 0x13000000): // sbfm and ubfm, which stand for shifts and extensions too
		rotation, top := in.field(16, 6), in.field(10, 6)
		if top < rotation {
			rotation -= 8 * int64(d.size)
		}
		d.Emit(isa.ShiftLeft, word, isa.Scratch, value(in.rn()), isa.Constant(63-top))
		d.Emit(shifts[2-opcode>>1], word, isa.Scratch, scratch, isa.Constant(63-top+rotation))
		d.Emit(isa.Move, d.size, rd, scratch, isa.Constant(0))
	case in.is(0xbf800000, 0x91800000): // addg and subg can write sp
		d.Clobbers = target.SetOf(in.rd())
	default:
		d.clobber(in.rd())
	}
}

// bitmask expands the constant of a logical instruction: a rotated run of ones, repeated.
func (in encoding) bitmask() int64 {
	width := 1 << max(1, bits.Len64(uint64(in.field(22, 1)<<6|63^in.field(10, 6)))-1)
	mask := uint64(1)<<(int(in.field(10, 6))%width+1) - 1
	for ; width < 64; width *= 2 {
		mask |= mask << width
	}
	return int64(bits.RotateLeft64(mask, -int(in.field(16, 6))))
}

func (d *decoder) withRegisters() {
	const rotates = 3
	in, rd := d.in, orZero(d.in.rd())
	opcode, canShift := in.field(29, 2), in.field(22, 2) != rotates
	switch {
	case in.is(0x7fe0ffe0, 0x2a0003e0): // mov
		d.Emit(isa.Move, d.size, rd, value(in.rm()), isa.Constant(0))
	case in.is(0x1f200000, 0x0a000000) && canShift: // and, orr, eor
		d.compute(logicalOps[opcode], opcode == 3, rd, value(in.rn()), d.shifted())
	case in.is(0x1f200000, 0x0b000000) && canShift: // add, sub
		d.compute(sums[opcode>>1], in.has(29), rd, value(in.rn()), d.shifted())
	case in.is(0x1fe00000, 0x0b200000): // add and sub that can name sp
		d.compute(sums[opcode>>1], in.has(29), in.rd(), isa.Operand{Reg: in.rn()}, d.extended(in.field(10, 3)))
	case in.is(0x7fe00c00, 0x1a800000): // csel
		d.Condition = condition(in.field(12, 4))
		d.Emit(isa.Select, d.size, rd, value(in.rn()), value(in.rm()))
	case in.is(0xffff0000, 0xdac10000): // pac, aut, xpac
	case in.is(0x1fe00000, 0x1a400000): // ccmp
		d.ClobbersFlags = true
	default:
		d.clobber(in.rd())
		d.ClobbersFlags = in.has(29)
	}
}

// shifted is rm after the instruction's shift.
func (d *decoder) shifted() isa.Operand {
	count := d.in.field(10, 6)
	if count == 0 {
		return value(d.in.rm())
	}
	d.Emit(shifts[d.in.field(22, 2)], d.size, isa.Scratch, value(d.in.rm()), isa.Constant(count))
	return scratch
}

// extended is the part of rm that the instruction names, shifted left.
func (d *decoder) extended(shift int64) isa.Operand {
	rm := value(d.in.rm())
	if part := uint8(1) << d.in.field(13, 2); part < word && d.in.has(15) {
		d.Emit(isa.SignExtend, word, isa.Scratch, rm, isa.Constant(int(part)))
		rm = scratch
	} else if part < word {
		d.Emit(isa.Move, part, isa.Scratch, rm, isa.Constant(0))
		rm = scratch
	}
	if shift == 0 {
		return rm
	}
	return isa.Operand{Reg: isa.Zero, Index: rm.Reg, Scale: 1 << shift}
}

// The bits of a load or store, and the ways in which it moves its base register.
const (
	vectorBit, loadBit  = 26, 22
	postIndex, preIndex = 1, 3
)

func (d *decoder) memory() {
	in, base := d.in, isa.Operand{Reg: d.in.rn()}
	scale := in.field(30, 2)
	if in.has(vectorBit) && in.has(23) {
		scale = 4
	}
	var offset, mode int64
	switch {
	case in.is(0x3a000000, 0x28000000): // ldp, stp
		offset, mode = d.pair()
	case in.is(0x3b000000, 0x39000000): // ldr and str with a scaled offset
		d.single(scale, base.Plus(in.field(10, 12)<<scale))
	case in.is(0x3b200000, 0x38000000): // with a small signed one
		offset, mode = in.signed(12, 9), in.field(10, 2)
		d.single(scale, d.indexed(offset, mode))
	case in.is(0x3b200c00, 0x38200800): // with an index
		index := d.extended(0)
		d.single(scale, isa.Operand{Reg: in.rn(), Index: index.Reg, Scale: 1 << (scale * in.field(12, 1))})
	case in.is(0xbf000000, 0x18000000): // ldr from a literal
		d.EmitLoad(4<<scale, orZero(in.rd()), isa.Constant(d.PC.Add(in.signed(5, 19)*Size)))
	case in.is(0xff200400, 0xd9200400): // stg and its kin, moving their base
		offset, mode = in.signed(12, 9)*16, in.field(10, 2)
	case in.is(0xbe800000, 0x0c800000): // ld1, st1 and their kin, moving their base
		d.Clobbers = target.SetOf(in.rn())
	case in.has(vectorBit):
	case in.is(0x3f000000, 0x08000000): // exclusive and ordered ones
		if d.clobber(in.rm()); in.has(loadBit) {
			d.clobber(in.rd(), in.rt2())
		}
		if !in.has(loadBit) || in.has(21) && in.has(23) { // or cas
			d.EmitOverwrite(1<<scale, base)
		}
	case in.is(0x3f200c00, 0x38200000): // atomic arithmetic
		d.EmitOverwrite(1<<scale, base)
		fallthrough
	default:
		d.clobber(in.rd())
	}
	if mode == postIndex || mode == preIndex {
		d.EmitMove(in.rn(), base.Plus(offset))
	}
}

// indexed is the address of an access that may move its base.
func (d *decoder) indexed(offset, mode int64) isa.Operand {
	if mode == postIndex {
		offset = 0
	}
	return isa.Operand{Reg: d.in.rn(), Offset: offset}
}

// single loads or stores one register.
func (d *decoder) single(scale int64, at isa.Operand) {
	in, size, rt := d.in, uint8(1)<<scale, orZero(d.in.rd())
	switch opcode := in.field(loadBit, 2); {
	case in.has(vectorBit):
		if !in.has(loadBit) {
			d.EmitOverwrite(size, at)
		}
	case opcode == 0:
		d.Emit(isa.Store, size, isa.Zero, at, value(rt))
	case opcode == 1:
		d.EmitLoad(size, rt, at)
	case size < word: // or else it is prfm
		d.EmitLoad(size, isa.Scratch, at)
		d.Emit(isa.SignExtend, word>>(opcode&1), rt, scratch, isa.Constant(int(size)))
	}
}

// pair loads or stores two registers.
func (d *decoder) pair() (offset, mode int64) {
	in, kind := d.in, d.in.field(30, 2)
	size := uint8(4) << (kind >> 1)
	if in.has(vectorBit) {
		size = 4 << kind
	} else if kind == 1 && !in.has(loadBit) { // stgp
		size = 16
	}
	offset, mode = in.signed(15, 7)*int64(size), in.field(23, 2)
	low := d.indexed(offset, mode)
	high := low.Plus(int64(size))
	switch first, second := orZero(in.rd()), orZero(in.rt2()); {
	case in.has(vectorBit) && in.has(loadBit):
	case in.has(vectorBit):
		d.EmitOverwrite(2*size, low)
	case kind == 1 && in.has(loadBit): // ldpsw
		d.clobber(in.rd(), in.rt2())
	case kind == 1:
		d.EmitOverwrite(size, low)
	case !in.has(loadBit):
		d.Emit(isa.Store, size, isa.Zero, low, value(first))
		d.Emit(isa.Store, size, isa.Zero, high, value(second))
	case first == in.rn(): // the base is loaded last
		d.EmitLoad(size, second, high)
		d.EmitLoad(size, first, low)
	default:
		d.EmitLoad(size, first, low)
		d.EmitLoad(size, second, high)
	}
	return offset, mode
}

// other is for system and vector instructions.
func (d *decoder) other() {
	d.ClobbersFlags = true
	switch in := d.in; {
	case in == syscall:
		d.IsSyscall, d.Clobbers = true, target.SetOf(target.X0)
	case in.is(0xffa0f000, 0x04205000): // addvl, addpl: by the size of a vector
		d.Clobbers = target.SetOf(in.rd())
	case in.is(0xffe00000, 0xd5200000), // mrs
		in.is(0xbfe0ec00, 0x0e002c00),                                      // smov, umov
		in.is(0x7f20fc00, 0x1e200000) && 0b1110011>>in.field(16, 3)&1 != 0: // fcvt and fmov to a general register
		d.clobber(in.rd())
	}
}
