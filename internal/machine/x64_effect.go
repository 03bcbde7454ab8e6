package machine

import (
	"math"
	"math/bits"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

var (
	x64SP = Operand{Reg: target.RSP}
	// x64Ops has the arithmetic that is modelled, by ModRM's extension.
	x64Ops    = [8]Op{extAdd: Add, extAnd: And, extSub: Subtract}
	x64Shifts = [8]Op{extShiftUp: ShiftLeft, extShiftOff: ShiftRight}
)

func (x x64) Effect(pc target.Addr, buffer []Change) Effect {
	code := x.from(pc, maxInstruction)
	in, ok := decode(code)
	e := Effect{Changes: buffer, Control: Continue, Next: pc + target.Addr(in.size)}
	switch {
	case !ok || in.op == opTrap || in.op == opIndirect && in.ext > extCall && in.ext%2 == 1, // a far call or jump
		code[0] == 0 && code[1] == 0: // memory that has not been written
		e.Control = Halt
	case in.isReturn():
		e.pop(Scratch)
		e.Control, e.To, e.Popped = Return, Operand{Reg: Scratch}, in.value
	case in.isCall():
		e.Control, e.To = Call, e.destination(&in, pc)
	case in.isJump() || in.isIndirect(extJump):
		e.Control, e.To = Jump, e.destination(&in, pc)
	case in.isBranch():
		e.Control, e.To = Branch, constant(in.destination(pc))
		e.clobber(in.impliedWrites())
	case in.op == opNop && in.rex&rexB == 0:
	case e.stackChange(&in, pc):
		if code[0] == operandSize {
			e.clobber(target.SetOf(target.RSP))
		}
	case code[0] == operandSize || !e.wordChange(&in, pc):
		e.otherChange(&in, pc, code)
	}
	return e
}

func (e *Effect) destination(in *instruction, pc target.Addr) Operand {
	if in.op == opIndirect {
		return e.source(in, pc)
	}
	return constant(in.destination(pc))
}

// address is what a memory operand names.
func (e *Effect) address(in *instruction, pc target.Addr) Operand {
	base := Operand{in.rm, in.disp}
	if in.global {
		return constant(in.globalAddress(pc))
	} else if in.noBase {
		base.Reg = Zero
	}
	if in.scale == 0 {
		return base
	}
	e.set(Scratch, ShiftLeft, Operand{Reg: in.index}, constant(int64(bits.TrailingZeros8(in.scale))))
	e.set(Scratch, Add, base, Operand{Reg: Scratch})
	return Operand{Reg: Scratch}
}

// source is the word in ModRM's r/m.
func (e *Effect) source(in *instruction, pc target.Addr) Operand {
	if in.mod == modRegister {
		return Operand{Reg: in.rm}
	}
	e.load(Scratch, e.address(in, pc))
	return Operand{Reg: Scratch}
}

func (e *Effect) push(word Operand) {
	e.store(x64SP.plus(-target.WordSize), word)
	e.move(target.RSP, x64SP.plus(-target.WordSize))
}

func (e *Effect) pop(reg target.Reg) {
	e.move(target.RSP, x64SP.plus(target.WordSize))
	e.load(reg, x64SP.plus(-target.WordSize))
}

// stackChange models the instructions that push or pop.
func (e *Effect) stackChange(in *instruction, pc target.Addr) bool {
	switch {
	case in.op&^7 == opPush:
		e.push(Operand{Reg: in.opcodeReg()})
	case in.op == opPushValue || in.op == opPushShort:
		e.push(constant(in.value))
	case in.isIndirect(extPush):
		e.push(e.source(in, pc))
	case in.op == opPushFlags:
		e.clobber(target.SetOf(Scratch))
		e.push(Operand{Reg: Scratch})
	case in.op&^7 == opPop:
		e.pop(in.opcodeReg())
	case in.op == opPopFlags:
		e.pop(Scratch)
	case in.op == opPopTo && in.mod == modRegister:
		e.pop(in.rm)
	case in.op == opPopTo:
		e.pop(Scratch)
		e.assign(in, pc, Operand{Reg: Scratch})
	case in.op == opLeave:
		e.move(target.RSP, Operand{Reg: target.RBP})
		e.pop(target.RBP)
	default:
		return false
	}
	return true
}

// assign gives ModRM's r/m a word.
func (e *Effect) assign(in *instruction, pc target.Addr, word Operand) {
	switch {
	case in.mod == modRegister:
		e.move(in.rm, word)
	case in.scale != 0 && word.Reg == Scratch: // the address needs it too
		e.overwrite(e.address(in, pc), target.WordSize)
	default:
		e.store(e.address(in, pc), word)
	}
}

// wordChange models moves and simple arithmetic that give a whole register or word its value.
func (e *Effect) wordChange(in *instruction, pc target.Addr) bool {
	wide, onRegister := in.rex&rexW != 0, in.mod == modRegister
	reg, rm := Operand{Reg: in.reg}, Operand{Reg: in.rm}
	switch {
	case in.op&^7 == opLoadValue && wide:
		e.move(in.opcodeReg(), constant(in.value))
	case in.op&^7 == opLoadValue:
		e.move(in.opcodeReg(), constant(in.value&math.MaxUint32))
	case !wide:
		return false
	case in.op == opStore:
		e.assign(in, pc, reg)
	case in.op == opStoreValue:
		e.assign(in, pc, constant(in.value))
	case in.op == opLoad:
		e.move(in.reg, e.source(in, pc))
	case in.op == opLea:
		e.move(in.reg, e.address(in, pc))
	case (in.op == opArith || in.op == opArithShort) && onRegister && x64Ops[in.ext] != Clobber:
		e.set(in.rm, x64Ops[in.ext], rm, constant(in.value))
	case in.op == opShift && onRegister && x64Shifts[in.ext] != Clobber:
		e.set(in.rm, x64Shifts[in.ext], rm, constant(in.value&63))
	case in.op >= opArithEnd || x64Ops[in.op>>3] == Clobber:
		return false
	case in.op&7 == formToRM && onRegister:
		e.set(in.rm, x64Ops[in.op>>3], rm, reg)
	case in.op&7 == formToReg:
		e.set(in.reg, x64Ops[in.op>>3], reg, e.source(in, pc))
	default:
		return false
	}
	return true
}

// otherChange gives up on whatever an instruction may write.
func (e *Effect) otherChange(in *instruction, pc target.Addr, code []byte) {
	// These move a vector register, or a part of one, to memory.
	const vectorStores, vectorSize = "\x11\x29\x2b\x7f\xe7", 16
	const halfStores, scalarPrefixes = "\x13\x17\x7e\xc3\xd6", "\xf2\xf3"
	writes, last := in.writes|in.impliedWrites(), byte(in.op)
	letter := oneByteWrites[last]
	if in.op&twoByte != 0 {
		letter = twoByteWrites[last]
	}
	if in.rex == 0 && strings.IndexByte("RWXO", letter) >= 0 {
		// Without REX, numbers 4 to 7 are the second bytes of registers 0 to 3.
		if letter == 'O' {
			writes |= target.SetOf(encodedRegs[last&3])
		}
		if letter == 'R' || letter == 'X' {
			writes |= target.SetOf(encodedRegs[in.ext&3])
		}
		for number, reg := range encodedRegs[:8] {
			if reg == in.rm && in.mod == modRegister && (letter == 'W' || letter == 'X') {
				writes |= target.SetOf(encodedRegs[number&3])
			}
		}
	}
	if code[0] == vex3 && in.op == map38 && in.writes != 0 { // blsr and mulx write the register in VEX
		writes |= target.SetOf(encodedRegs[^code[2]>>3&15])
	}
	onlyReads := in.op >= opArith8 && in.op <= opArithShort && in.ext == extCompare ||
		in.op&^1 == opUnary8 && (in.ext == extTest || in.ext >= extMultiply)
	switch isTwoByte := in.op&twoByte != 0; {
	case in.mod == modRegister || onlyReads:
	case isTwoByte && last == 0x7e && code[0] == 0xf3: // movq to a vector register
	case strings.IndexByte("WwXx", letter) >= 0, isTwoByte && strings.IndexByte(halfStores, last) >= 0:
		e.overwrite(e.address(in, pc), target.WordSize)
	case !isTwoByte || strings.IndexByte(vectorStores, last) < 0:
	case last == 0x11 && (strings.IndexByte(scalarPrefixes, code[0]) >= 0 || code[0] == vex2 && code[1]&2 != 0):
		e.overwrite(e.address(in, pc), target.WordSize)
	default:
		e.overwrite(e.address(in, pc), vectorSize)
	}
	e.clobber(writes)
}

// impliedWrites lists the registers that an instruction may write without naming them.
func (in *instruction) impliedWrites() target.RegSet {
	const toAccumulator, cpuid = 4, twoByte | 0xa2
	const stringOps, loopOps = "\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf", "\xe0\xe1\xe2"
	const accumulatorOps = "\x91\x92\x93\x94\x95\x96\x97\x98\x9f\xcd\xd7\xdf"
	const twoByteOps = "\x01\x31\x33\xb0\xb1\xc7" // xgetbv, rdtsc, rdpmc, cmpxchg
	last, rax := byte(in.op), target.SetOf(target.RAX)
	switch {
	case in.op == cpuid:
		return target.SetOf(target.RAX, target.RBX, target.RCX, target.RDX)
	case in.op == opSyscall:
		return target.SetOf(target.RAX, target.RCX, target.R11)
	case in.op == map3A, in.op&twoByte != 0 && strings.IndexByte(twoByteOps, last) >= 0:
		return target.SetOf(target.RAX, target.RCX, target.RDX)
	case in.op&twoByte != 0:
		return 0
	case in.op == opWidenToPair, in.op&^1 == opUnary8 && in.ext >= extMultiply:
		return target.SetOf(target.RAX, target.RDX)
	case strings.IndexByte(stringOps, last) >= 0:
		return target.SetOf(target.RAX, target.RCX, target.RSI, target.RDI)
	case strings.IndexByte(loopOps, last) >= 0:
		return target.SetOf(target.RCX)
	case strings.IndexByte(accumulatorOps, last) >= 0, in.op == opNop,
		in.op < opArithEnd && in.op&6 == toAccumulator && in.op>>3 != extCompare:
		return rax
	}
	return 0
}

func (x x64) MayBeginFrame(pc target.Addr) bool {
	const rex, rexWide = 0x40, 0x40 | rexW
	code := x.from(pc, maxInstruction)
	if len(code) == 0 || code[0]&^7 != opPush && code[0] != rex|rexB && code[0] != rexWide && code[0] != rexWide|rexR {
		return false
	}
	in, ok := decode(code)
	onSP := in.mod == modRegister && in.rm == target.RSP
	switch {
	case !ok:
		return false
	case in.op&^7 == opPush: // unless it is the second byte of a push of r8 to r15
		return in.rex != 0 || !x.has(pc-1, []byte{rex | rexB})
	case in.op == opArith || in.op == opArithShort:
		return onSP && (in.ext == extSub && in.value > 0 || (in.ext == extAdd || in.ext == extAnd) && in.value < 0)
	case in.op == opLea:
		return in.reg == target.RSP && in.based && in.rm == target.RSP && in.disp < 0
	}
	return in.op == extSub<<3|formToRM && onSP || in.op == extSub<<3|formToReg && in.reg == target.RSP
}

// MayFollowTrap tells a lone int3 from the padding between functions.
func (x x64) MayFollowTrap(pc target.Addr) bool {
	return x.has(pc-1, []byte{opTrap}) && !x.has(pc-2, []byte{opTrap}) && !x.has(pc-2, []byte{opReturn})
}
