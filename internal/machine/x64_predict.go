package machine

import (
	"iter"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	opLoadSigned32 = 0x63
	extNegate      = 3 // of opUnary
)

// Predict is Ahead for code whose frame depends on its data. It follows more
// values, and first takes the side of a branch that a comparison of words picks.
func Predict(mem *target.Memory, regs target.Registers) iter.Seq[*Future] {
	return ahead(Future{Regs: regs, mem: mem, predicts: true})
}

// predict runs an instruction that only Predict follows, and reports whether it was one.
func (f *Future) predict(in *instruction) bool {
	f.compared = [2]value{}
	switch {
	case in.rex&rexW == 0:
		return false
	case in.op == opLoadSigned32:
		loaded := f.operand(in)
		f.setReg(in.reg, value{target.Addr(int32(loaded.bits)), loaded.known})
	case in.op == opUnary && in.ext == extNegate:
		f.setOperand(in, arithmetic(extSub, known(0), f.operand(in)))
	case (in.op == opArith || in.op == opArithShort) && in.ext == extCompare:
		f.compared = [2]value{f.operand(in), known(target.Addr(in.value))}
	case in.op == extCompare<<3|formToRM:
		f.compared = [2]value{f.operand(in), f.reg(in.reg)}
	case in.op == extCompare<<3|formToReg:
		f.compared = [2]value{f.reg(in.reg), f.operand(in)}
	default:
		return false
	}
	return true
}

// comparedSo reports whether the last instruction compared known words for which a branch's condition holds.
func (f *Future) comparedSo(condition int) bool {
	const below, equal, belowOrEqual, less, lessOrEqual, negated = 2, 4, 6, 12, 14, 1
	a, b := f.compared[0].bits, f.compared[1].bits
	var holds bool
	switch condition &^ negated {
	case below:
		holds = a < b
	case equal:
		holds = a == b
	case belowOrEqual:
		holds = a <= b
	case less:
		holds = int64(a) < int64(b)
	case lessOrEqual:
		holds = int64(a) <= int64(b)
	default:
		return false
	}
	return f.compared[0].known && f.compared[1].known && holds != (condition&negated != 0)
}
