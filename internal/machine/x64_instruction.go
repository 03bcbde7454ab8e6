package machine

import (
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/target"
)

// An Instruction is what one x86-64 instruction does to the flow of control.
type Instruction struct {
	PC, Next target.Addr
	// Target is where a direct jump or branch leads, and otherwise zero.
	Target target.Addr
	Calls  bool
	// FallsThrough means that Next may run after it.
	FallsThrough bool
}

// InstructionAt decodes the x86-64 instruction at pc, and reports whether it could.
func InstructionAt(mem *target.Memory, pc target.Addr) (Instruction, bool) {
	in, ok := x64{mem}.at(pc)
	if !ok {
		return Instruction{}, false
	}
	found := Instruction{PC: pc, Next: pc + target.Addr(in.size), Calls: in.isCall(), FallsThrough: in.fallsThrough()}
	if in.isJump() || in.isBranch() {
		found.Target = in.destination(pc)
	}
	return found, true
}

// MayJumpTo reports whether any bytes of x86-64 code read as a direct jump or branch
// to an offset in it. It tries every byte, so data among the instructions hides none.
func MayJumpTo(code []byte, offset int) bool {
	const shortSize, longSize = 2, 5
	for at, op := range code {
		short := op == opJumpShort || op&^15 == opBranchShort
		long := op == opJump || at > 0 && code[at-1] == escape && twoByte|int(op&^15) == opBranch
		switch rest := code[at:]; {
		case short && len(rest) >= shortSize && at+shortSize+int(int8(rest[1])) == offset,
			long && len(rest) >= longSize && at+longSize+int(int32(binary.LittleEndian.Uint32(rest[1:]))) == offset:
			return true
		}
	}
	return false
}
