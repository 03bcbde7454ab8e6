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
	// The kernel sets the pc back for a call that is to go on: on arm64 before a stop, and otherwise after it.
	if abi.isAt(space.Mem, frame.PC) {
		number, _ := frame.Regs.Get(abi.number)
		return futex, number == abi.futex || number == abi.restart
	}
	// Until then the result is one of these, which no program sees. A sleeping thread shows none,
	// and on arm64 it would have taken the place of the address.
	const firstRestart, lastRestart = -516, -512
	result, known := frame.Regs.Get(abi.result)
	futex.Returned = known && abi.result != abi.args[0] && (int64(result) < firstRestart || int64(result) > lastRestart)
	return futex, abi.endsAt(space.Mem, frame.PC)
}
