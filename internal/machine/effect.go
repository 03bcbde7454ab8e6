package machine

import "github.com/jitbt/jitbt/internal/target"

// An Effect is what one instruction does to the general registers, to memory and to the pc.
type Effect struct {
	// Changes happen in order, and before Control.
	Changes []Change
	Control Control
	// Next is the instruction that follows in memory.
	Next target.Addr
	// To is where a branch, jump, call or return leads.
	To Operand
	// Popped is how many bytes of arguments a return takes off the stack. Changes leave them there.
	Popped int64
}

// A Control says where execution goes after an instruction.
type Control uint8

const (
	// Halt is a trap, or bytes that are not understood.
	Halt Control = iota
	Continue
	Branch
	Jump
	// Call does not show its return address among the Changes.
	Call
	Return
)

// Two registers exist only in an Effect.
const (
	// Scratch holds a value between the changes of one instruction.
	Scratch target.Reg = 32
	// Zero always reads as zero.
	Zero target.Reg = 33
)

// An Operand is a register plus a number.
type Operand struct {
	Reg    target.Reg
	Offset int64
}

// A Change is one step of an Effect.
type Change struct {
	Op   Op
	Reg  target.Reg
	A, B Operand
}

// An Op is a kind of Change. All work on whole words.
type Op uint8

const (
	Clobber    Op = iota // Reg gets a value that is not modelled
	Move                 // Reg = A
	Add                  // Reg = A + B
	Subtract             // Reg = A - B
	And                  // Reg = A & B
	ShiftLeft            // Reg = A << B
	ShiftRight           // Reg = A >> B, with zeros shifted in
	Load                 // Reg = the word at A
	Store                // the word at A = B
	Overwrite            // the word at A gets a value that is not modelled
)

func constant[T target.Addr | int64](n T) Operand { return Operand{Zero, int64(n)} }

func (o Operand) plus(n int64) Operand { return Operand{o.Reg, o.Offset + n} }

func (e *Effect) set(reg target.Reg, op Op, a, b Operand) {
	e.Changes = append(e.Changes, Change{op, reg, a, b})
}

func (e *Effect) move(reg target.Reg, from Operand) { e.set(reg, Move, from, constant(int64(0))) }
func (e *Effect) load(reg target.Reg, at Operand)   { e.set(reg, Load, at, constant(int64(0))) }
func (e *Effect) store(at, word Operand)            { e.set(Scratch, Store, at, word) }

func (e *Effect) overwrite(at Operand, size int64) {
	for offset := int64(0); offset < size; offset += target.WordSize {
		e.set(Scratch, Overwrite, at.plus(offset), constant(int64(0)))
	}
}

func (e *Effect) clobber(regs target.RegSet) {
	for reg := range regs.All() {
		e.Changes = append(e.Changes, Change{Op: Clobber, Reg: reg})
	}
}
