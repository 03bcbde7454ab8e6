package live

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"golang.org/x/sys/unix"
)

// A stop wakes a sleeping thread. The kernel then restarts some system calls,
// but others fail with EINTR, or return what they have done so far; see signal(7).

// restarted lists the calls that go on after a stop, whatever their arguments.
// Any other counts as one that a stop could disturb.
var restarted = append([]int{
	unix.SYS_FUTEX, unix.SYS_FUTEX_WAITV, unix.SYS_RESTART_SYSCALL,
	unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_RT_SIGSUSPEND,
	unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_WAIT4, unix.SYS_WAITID,
}, olderRestarted...)

// restartedReads start the names of descriptors on which a read sleeps only
// before its first byte, and has no time-out.
var restartedReads = []string{"pipe:", "anon_inode:[eventfd]", "anon_inode:[timerfd]", "anon_inode:[signalfd]"}

var callNames = map[int]string{
	unix.SYS_READ: "read", unix.SYS_READV: "readv", unix.SYS_WRITE: "write", unix.SYS_WRITEV: "writev",
	unix.SYS_RECVFROM: "recv", unix.SYS_RECVMSG: "recvmsg", unix.SYS_SENDTO: "send", unix.SYS_SENDMSG: "sendmsg",
	unix.SYS_SENDFILE: "sendfile", unix.SYS_SPLICE: "splice", unix.SYS_CONNECT: "connect",
	unix.SYS_ACCEPT: "accept", unix.SYS_ACCEPT4: "accept", unix.SYS_CLONE: "clone", unix.SYS_CLONE3: "clone",
	unix.SYS_EPOLL_PWAIT: "epoll_wait", unix.SYS_EPOLL_PWAIT2: "epoll_wait", unix.SYS_RT_SIGTIMEDWAIT: "sigtimedwait",
	unix.SYS_SEMOP: "semop", unix.SYS_SEMTIMEDOP: "semop", unix.SYS_IO_URING_ENTER: "io_uring_enter",
	unix.SYS_GETRANDOM: "getrandom",
}

// noCall is the number of a sleep outside any system call, as in a page fault.
const noCall = -1

// A sleep is what the kernel shows of a thread that is blocked in it.
type sleep struct {
	call   int
	args   [6]target.Addr
	sp, pc target.Addr
}

// parseSleep reads a thread's "syscall" file: the call, its arguments if there
// is one, sp and pc. It fails for a thread that is running.
func parseSleep(line string) (s sleep, ok bool) {
	fields := strings.Fields(line)
	words := []*target.Addr{&s.sp, &s.pc}
	if len(fields) == 1+len(s.args)+len(words) {
		words = append([]*target.Addr{&s.args[0], &s.args[1], &s.args[2], &s.args[3], &s.args[4], &s.args[5]}, words...)
	} else if len(fields) != 1+len(words) {
		return s, false
	}
	var err error
	if s.call, err = strconv.Atoi(fields[0]); err != nil {
		return s, false
	}
	for i, word := range words {
		value, err := strconv.ParseUint(fields[1+i], 0, 64)
		if err != nil {
			return s, false
		}
		*word = target.Addr(value)
	}
	return s, true
}

// name is for messages.
func (s *sleep) name() string {
	for _, names := range []map[int]string{callNames, olderCallNames} {
		if name, found := names[s.call]; found {
			return name
		}
	}
	return fmt.Sprintf("system call %d", s.call)
}

// survivesStop reports whether the program cannot tell that a thread in this sleep was stopped.
func (s *sleep) survivesStop(tid int) bool {
	if s.call == unix.SYS_READ {
		file, _ := os.Readlink(procPath(tid, fmt.Sprint("fd/", int32(s.args[0]))))
		return slices.ContainsFunc(restartedReads, func(kind string) bool { return strings.HasPrefix(file, kind) })
	}
	return s.call == noCall || slices.Contains(restarted, s.call)
}

// endedEarly reports whether a call with this result looks cut short by a stop.
// woken says that the stop found it waiting.
func (s *sleep) endedEarly(result target.Addr, woken bool) bool {
	if int64(result) <= 0 {
		return s.call != noCall && int64(result) == -int64(unix.EINTR)
	}
	switch s.call {
	case unix.SYS_WRITE, unix.SYS_SENDTO:
		return result < s.args[2]
	case unix.SYS_SENDFILE:
		return result < s.args[3]
	case unix.SYS_GETRANDOM:
		return result < s.args[1]
	case unix.SYS_RECVFROM:
		return result < s.args[2] && s.args[3]&unix.MSG_WAITALL != 0
	case unix.SYS_RECVMSG:
		return woken && s.args[2]&unix.MSG_WAITALL != 0
	case unix.SYS_WRITEV, unix.SYS_SENDMSG, unix.SYS_SPLICE:
		return woken
	}
	return false
}

// registers returns those that the sleep shows. A system call leaves its arguments in theirs.
func (s *sleep) registers(arch *target.Arch) (regs target.Registers) {
	// The kernel's own threads in a process, such as io_uring's, have neither.
	if s.sp == 0 || s.pc == 0 {
		return regs
	}
	regs.Set(arch.SP, s.sp)
	regs.Set(arch.PC, s.pc)
	for i, reg := range argumentRegisters {
		if s.call != noCall && reg != resultRegister {
			regs.Set(reg, s.args[i])
		}
	}
	return regs
}
