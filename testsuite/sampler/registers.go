package sampler

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// userRegs is x86-64's user_regs_struct. It is spelt out so that the package compiles anywhere.
type userRegs struct {
	R15, R14, R13, R12, Rbp, Rbx, R11, R10, R9, R8, Rax, Rcx, Rdx, Rsi, Rdi uint64
	OrigRax, Rip, Cs, Eflags, Rsp, Ss, FsBase, GsBase, Ds, Es, Fs, Gs       uint64
}

func readRegisters(tid int, regs *userRegs) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETREGS, uintptr(tid), 0, uintptr(unsafe.Pointer(regs)), 0, 0); errno != 0 {
		return errno
	}
	return nil
}
