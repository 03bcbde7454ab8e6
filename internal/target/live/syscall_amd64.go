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
