package x64

import (
	"strings"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

const word = target.WordSize

var (
	sp, scratch = isa.Operand{Reg: target.RSP}, isa.Operand{Reg: isa.Scratch}

	// These have the operations that are modelled, by ModRM's extension.
	arithmeticOps = [8]isa.Op{extAdd: isa.Add, extOr: isa.Or, extAnd: isa.And, extSub: isa.Subtract, extXor: isa.Xor, extCompare: isa.Subtract}
	shiftOps      = [8]isa.Op{4: isa.ShiftLeft, 5: isa.ShiftRight, 7: isa.ShiftRightSigned}
	// conditions has one for each pair of opcodes. The second of a pair tests the opposite.
	conditions = [8]isa.Condition{isa.Overflow, isa.Below, isa.Equal, isa.BelowOrEqual, isa.Negative, isa.NotModelled, isa.Less, isa.LessOrEqual}
)

// A decoder restates one instruction.
type decoder struct {
	isa.Instruction
	in instruction
	// size is that of its operands, in bytes.
	size uint8
}

// Decode says what the instruction at pc does. Its Changes are appended to buffer.
func (x Code) Decode(pc target.Addr, buffer []isa.Change) isa.Instruction {
	var d decoder
	code, in := x.from(pc, maxInstruction), &d.in
	ok := in.read(code)
	d.PC, d.Next, d.Changes, d.Control = pc, pc+target.Addr(in.size), buffer, isa.Continue
	switch {
	case in.op == opTrap, in.op == opHalt, in.op == opUndefined, ok && code[0] == 0 && code[1] == 0: // or memory that has not been written
		d.Control = isa.Trap
	case !ok, in.op == opIndirect && in.ext > extCall && in.ext%2 == 1: // a far call or jump
		d.Control = isa.Invalid
	case in.isReturn():
		d.pop(isa.Scratch)
		d.Control, d.To, d.Popped = isa.Return, scratch, in.value
	case in.isCall():
		d.Control, d.To = isa.Call, d.destination()
	case in.isJump() || in.isIndirect(extJump):
		d.Control, d.To = isa.Jump, d.destination()
	case in.op >= opLoopFirst && in.op <= opLoopLast:
		d.Control, d.To, d.Clobbers = isa.Branch, d.destination(), target.SetOf(target.RCX)
	case in.op&^15 == opBranchShort || in.op&^15 == opBranch:
		d.Control, d.To, d.Condition = isa.Branch, d.destination(), in.condition()
	case in.isNop():
		d.IsNop = true
	case d.stackChange():
		if in.prefix == operandSize {
			d.Clobbers = target.SetOf(target.RSP)
		}
	default:
		if d.size = in.operandSize(); !d.move() && !d.arithmetic() {
			d.other()
		}
	}
	return d.Instruction
}

func (in *instruction) condition() isa.Condition {
	return conditions[in.op&15>>1] | isa.Condition(in.op&1)
}

func (in *instruction) operandSize() uint8 {
	switch {
	case in.writesByte, in.op < opArithEnd && in.op&1 == 0,
		in.op == opArith8, in.op == opUnary8, in.op == opTest8, in.op == opTestAccum8:
		return 1
	case in.rex&rexW != 0:
		return word
	case in.prefix == operandSize:
		return 2
	}
	return 4
}

func (d *decoder) destination() isa.Operand {
	if d.in.op == opIndirect {
		return d.source(word)
	}
	return isa.Constant(d.in.destination(d.PC))
}

// address is what a memory operand names.
func (d *decoder) address() isa.Operand {
	in := &d.in
	at := isa.Operand{Reg: in.rm, Offset: in.disp}
	if in.global {
		return isa.Constant(in.globalAddress(d.PC))
	} else if in.noBase {
		at.Reg = isa.Zero
	}
	if in.scale != 0 {
		at.Index, at.Scale = in.index, in.scale
	}
	return at
}

// source is the value of ModRM's r/m.
func (d *decoder) source(size uint8) isa.Operand {
	if d.in.mod == modRegister {
		return isa.Operand{Reg: d.in.rm}
	}
	d.EmitLoad(size, isa.Scratch, d.address())
	return scratch
}

// fetch copies size bytes of ModRM's r/m to a register.
func (d *decoder) fetch(size uint8, reg target.Reg) {
	if d.in.mod == modRegister {
		d.Emit(isa.Move, size, reg, isa.Operand{Reg: d.in.rm}, isa.Constant(0))
	} else {
		d.EmitLoad(size, reg, d.address())
	}
}

// assign gives ModRM's r/m a value.
func (d *decoder) assign(size uint8, value isa.Operand) {
	if d.in.mod == modRegister {
		d.Emit(isa.Move, size, d.in.rm, value, isa.Constant(0))
	} else {
		d.Emit(isa.Store, size, isa.Zero, d.address(), value)
	}
}

func (d *decoder) push(value isa.Operand) {
	d.Emit(isa.Store, word, isa.Zero, sp.Plus(-word), value)
	d.EmitMove(target.RSP, sp.Plus(-word))
}

func (d *decoder) pop(reg target.Reg) {
	d.EmitLoad(word, reg, sp)
	d.EmitMove(target.RSP, sp.Plus(word))
}

// stackChange models the instructions that push or pop.
func (d *decoder) stackChange() bool {
	switch in := &d.in; {
	case in.op&^7 == opPush:
		d.push(isa.Operand{Reg: in.opcodeReg()})
	case in.op == opPushValue || in.op == opPushShort:
		d.push(isa.Constant(in.value))
	case in.isIndirect(extPush):
		d.push(d.source(word))
	case in.op == opPushFlags:
		d.EmitOverwrite(word, sp.Plus(-word))
		d.EmitMove(target.RSP, sp.Plus(-word))
	case in.op&^7 == opPop && in.opcodeReg() == target.RSP:
		d.EmitLoad(word, isa.Scratch, sp)
		d.EmitMove(target.RSP, scratch)
	case in.op&^7 == opPop:
		d.pop(in.opcodeReg())
	case in.op == opPopFlags:
		d.pop(isa.Scratch)
		d.ClobbersFlags = true
	case in.op == opPopTo:
		d.pop(isa.Scratch)
		d.assign(word, scratch)
	case in.op == opLeave:
		fp := isa.Operand{Reg: target.RBP}
		d.EmitMove(target.RSP, fp.Plus(word))
		d.EmitLoad(word, target.RBP, fp)
	default:
		return false
	}
	return true
}

// move models the moves that replace a whole register, or four or eight bytes of memory.
func (d *decoder) move() bool {
	in, size := &d.in, d.size
	reg := isa.Operand{Reg: in.reg}
	switch {
	case size < 4:
		return false
	case in.op&^7 == opLoadValue:
		d.EmitMove(in.opcodeReg(), isa.Constant(isa.Move.Apply(size, in.value, 0)))
	case in.op == opStore:
		d.assign(size, reg)
	case in.op == opStoreValue:
		d.assign(size, isa.Constant(in.value))
	case in.op == opLoad:
		d.fetch(size, in.reg)
	case in.op == opLoadHalf:
		d.fetch(2, in.reg)
	case in.op == opLoadByte && !(in.mod == modRegister && in.isSecondByte(in.rm)):
		d.fetch(1, in.reg)
	case in.op == opLoadSigned:
		d.Emit(isa.SignExtend, size, in.reg, d.source(4), isa.Constant(4))
	case in.op == opWiden:
		d.Emit(isa.SignExtend, size, target.RAX, isa.Operand{Reg: target.RAX}, isa.Constant(int(size/2)))
	case in.op == opLea:
		d.Emit(isa.Move, size, in.reg, d.address(), isa.Constant(0))
	case in.op&^15 == opMoveIf:
		d.Condition = in.condition()
		d.Emit(isa.Select, size, in.reg, d.source(size), reg)
	default:
		return false
	}
	return true
}

// arithmetic models comparisons of any size, and simple arithmetic on four or eight bytes.
func (d *decoder) arithmetic() bool {
	const formToRM, formToReg, formToAccum = 0, 2, 4 // plus one, unless on bytes
	in, size := &d.in, d.size
	reg, value := isa.Operand{Reg: in.reg}, isa.Constant(in.value)
	op, form, compares := isa.And, formToRM, false
	switch {
	case in.op < opArithEnd:
		op, form, compares = arithmeticOps[in.op>>3], in.op&6, in.op>>3 == extCompare
		if form != formToAccum {
			value = reg
		}
	case in.op >= opArith8 && in.op <= opArithShort:
		op, compares = arithmeticOps[in.ext], in.ext == extCompare
	case in.op&^1 == opTest8:
		value, compares = reg, true
	case in.op&^1 == opTestAccum8:
		form, compares = formToAccum, true
	case in.op&^1 == opUnary8 && in.ext == extTest:
		compares = true
	case in.op == opIndirect: // inc and dec
		op, value = isa.Add, isa.Constant(1-2*int(in.ext))
	case in.op == opShift, in.op == opShiftOne:
		if in.op == opShiftOne {
			value.Offset = 1
		}
		op, value.Offset, d.ClobbersFlags = shiftOps[in.ext], value.Offset&int64(8*size-1), true
	case in.op == opUnary && in.ext == extNegate && in.mod == modRegister && size >= 4:
		d.EmitWithFlags(isa.Subtract, size, in.rm, isa.Constant(0), isa.Operand{Reg: in.rm})
		return true
	default:
		return false
	}
	usesSecondByte := size == 1 && (in.isSecondByte(value.Reg) || in.mod == modRegister && in.isSecondByte(in.rm))
	if op == 0 || size < 4 && !compares || usesSecondByte {
		return false
	}
	left := isa.Operand{Reg: target.RAX}
	if form == formToRM {
		left = d.source(size)
	} else if form == formToReg {
		left, value = reg, d.source(size)
	}
	result := left.Reg
	if compares {
		result = isa.Zero
	} else if op == isa.Xor && left == value { // this gives zero even from an unknown register
		left, value = isa.Constant(0), isa.Constant(0)
	}
	if d.EmitWithFlags(op, size, result, left, value); result == isa.Scratch {
		d.assign(size, scratch)
	}
	return true
}

// other gives up on whatever an instruction may write.
func (d *decoder) other() {
	// These move a vector register, or eight bytes of one, to memory.
	const vectorStores, halfStores = "\x11\x29\x2b\x7f\xe7", "\x13\x17\x7e\xc3\xd6"
	const vectorLoads, single, double = "\x10\x28\x6e\x6f", 0xf3, 0xf2
	const storeString, repeat = 0xab, 0xf3
	in := &d.in
	isAmong := func(ops string) bool { return in.op&twoByte != 0 && strings.IndexByte(ops, byte(in.op)) >= 0 }
	d.Clobbers, d.IsSyscall = in.writes|in.impliedWrites(), in.op == opSyscall
	d.ClobbersFlags = !isAmong(vectorStores + halfStores + vectorLoads)
	switch {
	case in.op == storeString && in.prefix == repeat:
		d.Fill = isa.Fill{Pointer: target.RDI, Size: d.size, Count: isa.Operand{Reg: target.RCX}}
	case in.op == storeString && in.prefix != double:
		d.Fill, d.Clobbers = isa.Fill{Pointer: target.RDI, Size: d.size, Count: isa.Constant(1)}, target.SetOf(target.RDI)
	case in.mod == modRegister:
	case in.op == twoByte|0x7e && in.prefix == single: // movq to a vector register
		d.Clobbers = 0
	case in.op == twoByte|0x7e && in.rex&rexW == 0, in.op == twoByte|0x11 && in.prefix == single:
		d.EmitOverwrite(4, d.address())
	case isAmong(halfStores), in.op == twoByte|0x11 && in.prefix == double:
		d.EmitOverwrite(word, d.address())
	case isAmong(vectorStores):
		d.EmitOverwrite(16<<in.vectorLength, d.address())
	case in.writesRM && in.op == map3A: // a part of a vector register, whose prefix is not about its size
		d.EmitOverwrite(max(d.size, 4), d.address())
	case in.writesRM:
		d.EmitOverwrite(d.size, d.address())
	}
}

// impliedWrites lists the registers that an instruction may write without naming them.
func (in *instruction) impliedWrites() target.RegSet {
	const toAccumulator, cpuid, widenToPair = 4, twoByte | 0xa2, 0x99
	const stringOps, accumulatorOps = "\xa4\xa5\xa6\xa7\xaa\xab\xae\xaf", "\x90\x91\x92\x93\x94\x95\x96\x97\x98\x9f\xa0\xa1\xcd\xd7\xdf"
	const twoByteOps = "\x01\x31\x33\xb0\xb1\xc7" // xgetbv, rdtsc, rdpmc, cmpxchg
	const loadString = 0xac
	last := byte(in.op)
	switch {
	case in.op == cpuid:
		return target.SetOf(target.RAX, target.RBX, target.RCX, target.RDX)
	case in.op == opSyscall:
		return target.SetOf(target.RAX, target.RCX, target.R11)
	case in.op&twoByte != 0 && strings.IndexByte(twoByteOps, last) >= 0:
		return target.SetOf(target.RAX, target.RCX, target.RDX)
	case in.op&twoByte != 0:
		return 0
	case in.op == widenToPair, in.op&^1 == opUnary8 && in.ext >= extMultiply:
		return target.SetOf(target.RAX, target.RDX)
	case in.op&^1 == loadString:
		return target.SetOf(target.RAX, target.RCX, target.RSI)
	case strings.IndexByte(stringOps, last) >= 0:
		return target.SetOf(target.RCX, target.RSI, target.RDI)
	case strings.IndexByte(accumulatorOps, last) >= 0, in.op < opArithEnd && in.op&6 == toAccumulator && in.op>>3 != extCompare:
		return target.SetOf(target.RAX)
	}
	return 0
}
