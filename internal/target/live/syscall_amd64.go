package live

import (
	"github.com/jitbt/jitbt/internal/target"
	"golang.org/x/sys/unix"
)

const resultRegister = target.RAX

var argumentRegisters = [6]target.Reg{target.RDI, target.RSI, target.RDX, target.R10, target.R8, target.R9}

// Newer architectures lack these calls.
var (
	olderRestarted = []int{unix.SYS_PAUSE, unix.SYS_POLL, unix.SYS_SELECT}
	olderCallNames = map[int]string{unix.SYS_EPOLL_WAIT: "epoll_wait", unix.SYS_VFORK: "vfork"}
)

// sampledRegisters is by Linux's enum perf_event_x86_regs.
var sampledRegisters = map[int]target.Reg{
	0: target.RAX, 1: target.RBX, 2: target.RCX, 3: target.RDX, 4: target.RSI, 5: target.RDI, 6: target.RBP, 7: target.RSP, 8: target.RIP,
	16: target.R8, 17: target.R9, 18: target.R10, 19: target.R11, 20: target.R12, 21: target.R13, 22: target.R14, 23: target.R15,
}
