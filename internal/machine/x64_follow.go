package machine

import (
	"iter"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	opLoadByte, opLoadHalf     = twoByte | 0xb6, twoByte | 0xb7
	opMoveIf                   = twoByte | 0x40 // plus a condition
	extIncrement, extDecrement = 0, 1           // of opIndirect
	extShiftSigned             = 7

	// maxRepeats bounds the instructions that Follow runs before it cuts loops short.
	maxRepeats  = 256
	maxLoopSize = 24
)

// Follow is Predict for code that moves its own return address about. It goes
// round loops whose conditions it knows, follows stores to arrays, and also
// pauses at Jumps, SetsFP and LoadsFP.
func Follow(mem *target.Memory, regs target.Registers) iter.Seq[*Future] {
	// The flags are not known, and one lap too many of a copy does less harm than too few.
	pc, _ := regs.Get(target.RIP)
	if in, ok := (x64{mem}).at(pc); ok && in.isBranch() && in.value < 0 && in.value > -maxLoopSize {
		regs.Set(target.RIP, in.destination(pc))
	}
	return ahead(Future{Regs: regs, mem: mem, predicts: true, follows: true})
}

// describeMove fills in the events at which only Follow pauses.
func (f *Future) describeMove(in *instruction) {
	to, from := in.reg, in.rm
	if in.op == opStore {
		to, from = from, to
	}
	wide := in.rex&rexW != 0
	switch {
	case in.isJump():
		f.Event, f.Target = Jumps, in.destination(f.PC)
	case (in.op == opStore || in.op == opLoad) && wide && in.mod == modRegister && to == target.RBP && from == target.RSP:
		f.Event = SetsFP
	case in.op == opLeave:
		f.Event, f.Target = LoadsFP, f.reg(target.RBP).bits
	case in.op&^7 == opPop && in.opcodeReg() == target.RBP:
		f.Event, f.Target = LoadsFP, f.SP()
	case in.op == opLoad && wide && in.mod != modRegister && to == target.RBP:
		f.Event, f.Target = LoadsFP, f.address(in).bits
	}
}

// follow runs an instruction that only Follow knows, and reports whether it was one.
func (f *Future) follow(in *instruction) bool {
	switch {
	case in.op == extSub<<3|formToRM, in.op == extCompare<<3|formToRM:
		f.compare(in, f.operand(in), f.reg(in.reg))
		return true
	case in.op == extSub<<3|formToReg, in.op == extCompare<<3|formToReg:
		f.compare(in, f.reg(in.reg), f.operand(in))
		return true
	case in.op&^15 == opMoveIf && in.reg == target.RSP:
		// HotSpot restores sp so after some calls, though they have not moved it.
	case in.op == opLoadHalf:
		f.setReg(in.reg, arithmetic(extAnd, f.operand(in), known(0xffff)))
	case in.op == opLoadByte && in.mod != modRegister:
		f.setReg(in.reg, arithmetic(extAnd, f.operand(in), known(0xff)))
	case in.isIndirect(extIncrement):
		f.setOperand(in, arithmetic(extAdd, f.operand(in), known(1)))
	case in.isIndirect(extDecrement):
		f.setOperand(in, arithmetic(extSub, f.operand(in), known(1)))
	case in.op == opShift && in.ext == extShiftSigned && in.rex&rexW != 0:
		shifted := f.operand(in)
		f.setOperand(in, value{target.Addr(int64(shifted.bits) >> uint8(in.value)), shifted.known})
	default:
		return false
	}
	f.compared = [2]value{}
	return true
}

// compare runs a comparison or a subtraction, which set the flags alike.
func (f *Future) compare(in *instruction, a, b value) {
	if in.rex&rexW == 0 {
		a.bits, b.bits = target.Addr(int32(a.bits)), target.Addr(int32(b.bits))
	}
	f.compute(in)
	f.compared = [2]value{a, b}
}

// decided reports whether the branch that comes next has a known outcome.
func (f *Future) decided() bool { return f.tested.known || f.compared[0].known && f.compared[1].known }
