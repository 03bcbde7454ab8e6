package compiled

import "github.com/jitbt/jitbt/internal/target"

// A Program is the rule for a frame whose layout depends on what is in it. It
// runs on a stack of signed words and jumps only forwards. If it fails, as by
// running off its end, the frame needs a walk.
type Program []Instruction

// An Instruction is an operation and its operand.
type Instruction struct {
	Op      Op
	Operand int64
}

// An Op is an operation. Those that take two words find the right-hand one on top.
type Op uint8

const (
	OpFail        Op = iota
	OpConstant       // pushes the operand
	OpOffset         // pushes the pc's distance from the start of its CodeRange
	OpInterrupted    // pushes whether the frame was interrupted
	OpGet            // pushes a register, or the CFA for BaseCFA
	OpSet            // pops into one
	OpGetCarried     // pushes a word that is handed from frame to frame
	OpSetCarried     // pops into one
	// OpEnter pushes how the carried words stand. The operand says whose they are.
	OpEnter
	OpLoad       // replaces an address with the unsigned integer there, of operand bytes
	OpSkip       // skips operand instructions
	OpSkipIfZero // pops a word, and skips if that is zero
	OpKeep       // forgets every register but the operand's set
	OpCalled     // ends: the registers are now the caller's
	OpOutermost  // ends: there is no caller

	OpAdd
	OpSubtract
	OpMultiply
	OpDivide // rounds down
	OpModulo // has the sign of the divisor
	OpAnd
	OpOr
	OpXor
	OpShiftLeft
	OpShiftRight
	OpShiftRightSigned
	OpEqual
	OpLess
)

// What OpEnter pushes.
const (
	CarriedForFrame = iota
	CarriedNothing
	CarriedEarlier // for a frame further in, after which the walk left the code
)

// A program's limits.
const (
	MaxProgram = 512
	MaxCarried = 8
)

// Emit adds an instruction.
func (p *Program) Emit(op Op, operand int64) { *p = append(*p, Instruction{op, operand}) }

// Choose pops a word, and runs what yes emits unless that is zero, and otherwise what no emits.
func (p *Program) Choose(yes, no func()) {
	test := len(*p)
	p.Emit(OpSkipIfZero, 0)
	yes()
	leave := len(*p)
	p.Emit(OpSkip, 0)
	no()
	(*p)[test].Operand, (*p)[leave].Operand = int64(leave-test), int64(len(*p)-leave-1)
}

// Term returns the term that pushes the same word as p, if there is one.
func (p Program) Term() (term Term, ok bool) {
	if last := len(p) - 1; last > 0 && p[last] == (Instruction{OpLoad, target.WordSize}) {
		term.Load, p = true, p[:last]
	}
	if len(p) >= 3 && p[0].Op == OpConstant && p[2].Op == OpAdd {
		p = append(Program{p[1], p[0]}, p[2:]...)
	}
	if len(p) == 0 || p[0].Op != OpGet {
		return Term{}, false
	}
	var offset int64
	for term.Base, p = target.Reg(p[0].Operand), p[1:]; len(p) >= 2 && p[0].Op == OpConstant; p = p[2:] {
		switch p[1].Op {
		case OpAdd:
			offset += p[0].Operand
		case OpSubtract:
			offset -= p[0].Operand
		default:
			return Term{}, false
		}
	}
	term.Offset = int32(offset)
	return term, len(p) == 0 && int64(term.Offset) == offset
}
