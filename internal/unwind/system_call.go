package unwind

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A syscallABI has the instruction, and the registers of the result, the number and the first four arguments.
type syscallABI struct {
	instruction    string
	result, number target.Reg
	args           [4]target.Reg
	// futex and restart are numbers of calls. A timed one goes on as restart after a stop.
	futex, restart target.Addr
}

var syscallABIs = map[*target.Arch]*syscallABI{
	target.AMD64: {"\x0f\x05", target.RAX, target.RAX, [4]target.Reg{target.RDI, target.RSI, target.RDX, target.R10}, 202, 219},
	target.ARM64: {"\x01\x00\x00\xd4", target.X0, target.X0 + 8, [4]target.Reg{0, 1, 2, 3}, 98, 128},
}

func (abi *syscallABI) isAt(mem *target.Memory, pc target.Addr) bool {
	code, _ := mem.Bytes(pc, len(abi.instruction))
	return string(code) == abi.instruction
}

func (abi *syscallABI) endsAt(mem *target.Memory, pc target.Addr) bool {
	return abi.isAt(mem, pc-target.Addr(len(abi.instruction)))
}

// AtSystemCall reports whether a thread with this pc is in a system call, or within an instruction of one.
func AtSystemCall(space *object.Space, pc target.Addr) (at bool) {
	abi := syscallABIs[space.Arch]
	_ = space.Mem.Probe(func() { at = abi.endsAt(space.Mem, pc) || abi.isAt(space.Mem, pc) })
	return at
}
