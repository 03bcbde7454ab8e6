package unwind

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A Futex is the arguments of a system call, read as those of futex(2). The call's number is lost
// once it has begun, so the code that has made it, or the address, must show that it is one.
type Futex struct {
	Addr  target.Addr
	Op    FutexOp
	Value uint32
	Timed bool
	// Returned means that the wait is over, though the thread has not yet run on.
	Returned bool
}

// A FutexOp is one of the operations that wait, without its flags.
type FutexOp uint32

const (
	FutexWait       FutexOp = 0
	FutexLockPI     FutexOp = 6
	FutexWaitBitset FutexOp = 9
	futexLockPI2    FutexOp = 13

	futexFlags = 128 | 256 // private, and the real-time clock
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

// FutexOf returns the wait in which a thread's innermost frames may be.
func FutexOf(space *object.Space, frames []Frame) (futex Futex, ok bool) {
	if len(frames) == 0 {
		return futex, false
	}
	abi, frame := syscallABIs[space.Arch], &frames[0]
	var args [4]target.Addr
	for i, reg := range abi.args {
		if args[i], ok = frame.Regs.Get(reg); !ok {
			return futex, false
		}
	}
	futex = Futex{Addr: args[0], Op: FutexOp(args[1]) &^ futexFlags, Value: uint32(args[2]), Timed: args[3] != 0}
	if futex.Op == futexLockPI2 {
		futex.Op = FutexLockPI
	}
	if int64(futex.Addr) < target.PageSize || futex.Addr%4 != 0 || futex.Op != FutexWait && futex.Op != FutexLockPI && futex.Op != FutexWaitBitset {
		return futex, false
	}
	isSyscall := func(pc target.Addr) bool {
		code, _ := space.Mem.Bytes(pc, len(abi.instruction))
		return string(code) == abi.instruction
	}
	// The kernel sets the pc back for a call that is to go on: on arm64 before a stop, and otherwise after it.
	if isSyscall(frame.PC) {
		number, _ := frame.Regs.Get(abi.number)
		return futex, number == abi.futex || number == abi.restart
	}
	// Until then the result is one of these, which no program sees. A sleeping thread shows none,
	// and on arm64 it would have taken the place of the address.
	const firstRestart, lastRestart = -516, -512
	result, known := frame.Regs.Get(abi.result)
	futex.Returned = known && abi.result != abi.args[0] && (int64(result) < firstRestart || int64(result) > lastRestart)
	return futex, isSyscall(frame.PC - target.Addr(len(abi.instruction)))
}
