// Package isa states what an instruction does in terms that name no architecture.
// Packages x64 and arm64 decode into it, and all that follows code is written on it.
package isa

import "github.com/jitbt/jitbt/internal/target"

// An Instruction is what one instruction does to the general registers, the flags, memory and the pc.
type Instruction struct {
	// Next is the instruction that follows in memory.
	PC, Next target.Addr
	// Changes happen in order. Then come Clobbers, and then Control.
	Changes []Change
	// Clobbers lists the registers that get a value which is not modelled.
	Clobbers      target.RegSet
	ClobbersFlags bool
	Control       Control
	// Condition decides a Branch or a Select.
	Condition        Condition
	IsNop, IsSyscall bool
	// To is where a branch, jump, call or return leads.
	To Operand
	// Tested has the register and, as its Offset, the mask of BitsClear and BitsSet.
	Tested Operand
	// Popped is how many bytes of arguments a return takes off the stack. Changes leave them there.
	Popped int64
	// Fill is zero unless the instruction is one. Its registers are among the Clobbers.
	Fill Fill
}

// A Fill overwrites Count items of Size bytes, from Pointer upwards, and leaves Pointer at their end.
type Fill struct {
	Pointer target.Reg
	Size    uint8
	Count   Operand
}

// A Control says where execution goes after an instruction.
type Control uint8

const (
	// Invalid stands for bytes that cannot be read or are not understood.
	Invalid Control = iota
	Trap
	Continue
	Branch
	Jump
	// Call does not show its return address among the Changes.
	Call
	Return
)

// FallsThrough reports whether Next may run after the instruction.
func (in *Instruction) FallsThrough() bool {
	return in.Control == Continue || in.Control == Branch || in.Control == Call
}

// JumpsThrough reports whether it is a jump through a register or memory.
func (in *Instruction) JumpsThrough() bool { return in.Control == Jump && in.To.Reg != Zero }

// JumpTarget is where a direct jump or branch leads, and otherwise zero.
func (in *Instruction) JumpTarget() target.Addr {
	if in.Control != Jump && in.Control != Branch || in.To.Reg != Zero {
		return 0
	}
	return target.Addr(in.To.Offset)
}

// LoadInto returns the address from which the instruction loads a whole word into reg, if it does.
// A jump, call or return through memory loads Scratch.
func (in *Instruction) LoadInto(reg target.Reg) (Operand, bool) {
	for i := range in.Changes {
		if c := &in.Changes[i]; c.Op == Load && c.Reg == reg && c.Size == target.WordSize {
			return c.A, true
		}
	}
	return Operand{}, false
}

// Comparison returns the change that sets the flags, if the instruction keeps no other result. Otherwise it is nil.
func (in *Instruction) Comparison() *Change {
	if last := len(in.Changes) - 1; last >= 0 && in.Changes[last].SetsFlags && in.Changes[last].Reg == Zero {
		return &in.Changes[last]
	}
	return nil
}

// HasResult reports whether the instruction changes a general register or memory.
func (in *Instruction) HasResult() bool {
	return len(in.Changes) > 0 && in.Comparison() == nil || in.Clobbers != 0
}

// Two registers exist only in an Instruction.
const (
	// Scratch holds a value between the changes of one instruction.
	Scratch target.Reg = 32
	// Zero always reads as zero, and discards what it is given.
	Zero target.Reg = 33
)

// An Operand is Reg + Offset + Index*Scale. Scale is a power of two, or zero.
type Operand struct {
	Reg, Index target.Reg
	Scale      uint8
	Offset     int64
}

// Constant returns the operand that is just n.
func Constant[T target.Addr | int64 | int](n T) Operand { return Operand{Reg: Zero, Offset: int64(n)} }

// IsConstant reports whether the operand is just its Offset.
func (o Operand) IsConstant() bool { return o.Reg == Zero && o.Scale == 0 }

// Plus returns the operand that is n higher.
func (o Operand) Plus(n int64) Operand {
	o.Offset += n
	return o
}

// A Change is one step of an Instruction.
type Change struct {
	Op  Op
	Reg target.Reg
	// Size is how many bytes it works on. The rest of Reg becomes zero.
	Size      uint8
	SetsFlags bool
	A, B      Operand
}

// An Op is a kind of Change.
type Op uint8

const (
	Move             Op = iota + 1 // Reg = A
	Add                            // Reg = A + B
	Subtract                       // Reg = A - B
	And                            // Reg = A & B
	ShiftLeft                      // Reg = A << B
	ShiftRight                     // Reg = A >> B, with zeros shifted in
	ShiftRightSigned               // Reg = A >> B, with the sign shifted in
	Or                             // Reg = A | B
	Xor                            // Reg = A ^ B
	SignExtend                     // Reg = the low B bytes of A, as a signed number
	Select                         // Reg = A if the instruction's Condition holds, and otherwise B
	Load                           // Reg = the memory at A
	Store                          // the memory at A = B
	Overwrite                      // the memory at A gets a value that is not modelled
)

// Apply works out the result of an Op from Move to SignExtend.
func (op Op) Apply(size uint8, a, b int64) int64 {
	switch op {
	case Add:
		a += b
	case Subtract:
		a -= b
	case And:
		a &= b
	case ShiftLeft:
		a <<= uint64(b)
	case ShiftRight:
		a = int64(uint64(unsigned(a, size)) >> uint64(b))
	case ShiftRightSigned:
		a = signed(a, size) >> uint64(b)
	case Or:
		a |= b
	case Xor:
		a ^= b
	case SignExtend:
		a = signed(a, uint8(b))
	}
	return unsigned(a, size)
}

func signed(n int64, size uint8) int64   { return n << (64 - 8*size) >> (64 - 8*size) }
func unsigned(n int64, size uint8) int64 { return n & (1<<(8*size) - 1) }

// Emit adds a change. It and the methods below are for decoders.
func (in *Instruction) Emit(op Op, size uint8, reg target.Reg, a, b Operand) {
	in.Changes = append(in.Changes, Change{Op: op, Reg: reg, Size: size, A: a, B: b})
}

// EmitWithFlags adds a change that sets the flags.
func (in *Instruction) EmitWithFlags(op Op, size uint8, reg target.Reg, a, b Operand) {
	in.Changes = append(in.Changes, Change{op, reg, size, true, a, b})
}

// EmitMove adds a move of a whole word.
func (in *Instruction) EmitMove(reg target.Reg, from Operand) {
	in.Emit(Move, target.WordSize, reg, from, Constant(0))
}

// EmitLoad adds a load.
func (in *Instruction) EmitLoad(size uint8, reg target.Reg, at Operand) {
	in.Emit(Load, size, reg, at, Constant(0))
}

// EmitOverwrite adds a store of a value that is not modelled.
func (in *Instruction) EmitOverwrite(size uint8, at Operand) {
	in.Emit(Overwrite, size, Zero, at, Constant(0))
}
