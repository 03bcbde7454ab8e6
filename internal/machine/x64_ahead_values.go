package machine

import (
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// The opcodes and extensions that only a look ahead tells apart.
const (
	opTest                  = 0x85
	opTestAccum8            = 0xa8
	opPopTo                 = 0x8f
	opPushFlags, opPopFlags = 0x9c, 0x9d
	opLoadValue             = 0xb8 // plus a register
	opStoreValue            = 0xc7
	opShift, opShiftOne     = 0xc1, 0xd1
	opWiden, opWidenToPair  = 0x98, 0x99
	extOr, extAnd, extXor   = 1, 4, 6
	extShiftUp, extShiftOff = 4, 5
	extMultiply             = 4 // of opUnary; those above it use rdx and rax too

	// The opcodes below this are arithmetic: an extension times eight, plus a form.
	opArithEnd                       = 0x40
	formToRM, formToReg, formToAccum = 1, 3, 5
)

// A value is the content of a register or a word. Its bits are zero if unknown.
type value struct {
	bits  target.Addr
	known bool
}

func known(bits target.Addr) value { return value{bits, true} }

// A store is a write that a path would have made.
type store struct {
	at   target.Addr
	word value
}

func (s store) overlaps(at target.Addr) bool {
	return at < s.at+target.WordSize && s.at < at+target.WordSize
}

func (f *Future) reg(reg target.Reg) value {
	bits, ok := f.Regs.Get(reg)
	return value{bits, ok}
}

func (f *Future) setReg(reg target.Reg, v value) {
	if f.Regs.Set(reg, v.bits); !v.known {
		f.Regs.Forget(target.SetOf(reg))
	}
}

func (f *Future) load(at value) value {
	if !at.known {
		return value{}
	}
	for _, s := range slices.Backward(f.stores) {
		if s.at == at.bits {
			return s.word
		} else if s.overlaps(at.bits) {
			return value{}
		}
	}
	word, err := f.mem.Word(at.bits)
	if err != nil {
		return value{}
	}
	return known(word)
}

func (f *Future) push(v value) {
	f.Regs.Set(target.RSP, f.SP()-target.WordSize)
	f.stores = append(f.stores, store{f.SP(), v})
}

func (f *Future) pop() value {
	v := f.load(f.reg(target.RSP))
	f.Regs.Set(target.RSP, f.SP()+target.WordSize)
	return v
}

// address works out where an instruction's memory operand is.
func (f *Future) address(in *instruction) value {
	at := known(target.Addr(in.disp))
	switch {
	case in.global:
		at.bits += f.PC + target.Addr(in.size)
	case !in.noBase:
		at = arithmetic(extAdd, at, f.reg(in.rm))
	}
	if in.scale != 0 {
		index := f.reg(in.index)
		index.bits *= target.Addr(in.scale)
		at = arithmetic(extAdd, at, index)
	}
	return at
}

// operand reads what ModRM's r/m names.
func (f *Future) operand(in *instruction) value {
	if in.mod == modRegister {
		return f.reg(in.rm)
	}
	return f.load(f.address(in))
}

// setOperand writes it. Only whole words of memory are followed, and only by Follow
// elements of arrays, since the loop that makes room for them has been cut short.
func (f *Future) setOperand(in *instruction, v value) {
	if in.mod == modRegister {
		f.setReg(in.rm, in.sized(v))
	} else if at := f.address(in); at.known && (in.scale == 0 || f.follows) && (in.rex&rexW != 0 || in.op == opPopTo) {
		f.stores = append(f.stores, store{at.bits, v})
	}
}

// sized cuts a result down to the instruction's width.
func (in *instruction) sized(v value) value {
	if in.rex&rexW == 0 {
		v.bits &= math.MaxUint32
	}
	return v
}

func arithmetic(ext byte, a, b value) value {
	switch {
	case !a.known || !b.known:
	case ext == extAdd:
		return known(a.bits + b.bits)
	case ext == extSub:
		return known(a.bits - b.bits)
	case ext == extAnd:
		return known(a.bits & b.bits)
	case ext == extOr:
		return known(a.bits | b.bits)
	case ext == extXor:
		return known(a.bits ^ b.bits)
	}
	return value{}
}

func (in *instruction) shifted(v value) value {
	count := uint8(in.value)
	if in.op == opShiftOne {
		count = 1
	}
	switch v = in.sized(v); in.ext {
	case extShiftUp:
		return value{v.bits << count, v.known}
	case extShiftOff:
		return value{v.bits >> count, v.known}
	}
	return value{}
}

// test returns the bits that a test instruction finds set.
func (f *Future) test(in *instruction) value {
	lowByte := known(target.Addr(uint8(in.value)))
	switch {
	case in.op == opTest:
		return in.sized(arithmetic(extAnd, f.operand(in), f.reg(in.reg)))
	case in.op == opTestAccum8:
		return arithmetic(extAnd, f.reg(target.RAX), lowByte)
	case in.op == opUnary8 && in.ext == extTest:
		return arithmetic(extAnd, f.operand(in), lowByte)
	}
	return value{}
}

// compute runs the instructions with which code moves and measures its stack.
// Any other makes the registers that it writes unknown.
func (f *Future) compute(in *instruction) {
	immediate := known(target.Addr(in.value))
	ext, form := byte(in.op>>3), 0
	if in.op < opArithEnd && ext != extCompare {
		form = in.op & 7
	}
	switch {
	case in.op == opNop && in.rex == 0:
	case in.op&^7 == opPush:
		f.push(f.reg(in.opcodeReg()))
	case in.op == opPushValue || in.op == opPushShort:
		f.push(immediate)
	case in.isIndirect(extPush):
		f.push(f.operand(in))
	case in.op&^7 == opPop:
		f.setReg(in.opcodeReg(), f.pop())
	case in.op == opPushFlags:
		f.push(value{})
	case in.op == opPopFlags:
		f.pop()
	case in.op == opPopTo:
		f.setOperand(in, f.pop())
	case in.op == opLeave:
		if f.setReg(target.RSP, f.reg(target.RBP)); f.reg(target.RSP).known {
			f.setReg(target.RBP, f.pop())
		}
	case in.op == opStore:
		f.setOperand(in, f.reg(in.reg))
	case in.op == opStoreValue:
		f.setOperand(in, immediate)
	case in.op == opLoad:
		f.setReg(in.reg, in.sized(f.operand(in)))
	case in.op&^7 == opLoadValue:
		f.setReg(in.opcodeReg(), in.sized(immediate))
	case in.op == opLea:
		f.setReg(in.reg, in.sized(f.address(in)))
	case form == formToRM:
		f.setOperand(in, arithmetic(ext, f.operand(in), f.reg(in.reg)))
	case form == formToReg:
		f.setReg(in.reg, in.sized(arithmetic(ext, f.reg(in.reg), f.operand(in))))
	case form == formToAccum:
		f.setReg(target.RAX, in.sized(arithmetic(ext, f.reg(target.RAX), immediate)))
	case (in.op == opArith || in.op == opArithShort) && in.ext != extCompare:
		f.setOperand(in, arithmetic(in.ext, f.operand(in), immediate))
	case in.op == opShift || in.op == opShiftOne:
		f.setOperand(in, in.shifted(f.operand(in)))
	case in.op == opWiden || in.op == opWidenToPair || in.op == opUnary && in.ext >= extMultiply:
		f.Regs.Forget(target.SetOf(target.RAX, target.RDX))
	default:
		f.Regs.Forget(in.writes)
	}
}
