package machine

import "github.com/jitbt/jitbt/internal/target"

// An Instruction is what one x86-64 instruction does to the flow of control.
type Instruction struct {
	PC, Next target.Addr
	// Target is where a direct jump or branch leads, and otherwise zero.
	Target target.Addr
	Calls  bool
	// JumpsThrough is set for a jump through a register or memory.
	JumpsThrough bool
	// LoadsSP is set for a move from the stack to the stack pointer.
	LoadsSP bool
	// FallsThrough means that Next may run after it.
	FallsThrough bool
}

// InstructionAt decodes the x86-64 instruction at pc, and reports whether it could.
func InstructionAt(mem *target.Memory, pc target.Addr) (Instruction, bool) {
	in, ok := x64{mem}.at(pc)
	if !ok {
		return Instruction{}, false
	}
	found := Instruction{PC: pc, Next: pc + target.Addr(in.size), Calls: in.isCall(), JumpsThrough: in.isIndirect(extJump), FallsThrough: in.fallsThrough()}
	found.LoadsSP = in.op == opLoad && in.mod != modRegister && in.reg == target.RSP && in.rm == target.RSP
	if in.isJump() || in.isBranch() {
		found.Target = in.destination(pc)
	}
	return found, true
}
