package main

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// nobody is the id of the user and the group that own nothing.
const nobody = 65534

// dropPrivileges leaves the helper none that the program could later drop. It needs none, since
// the program reads memory and opens files for it. A step fails only where the program has no
// right to take it either.
func dropPrivileges() {
	if syscall.Getuid() == 0 || syscall.Geteuid() == 0 {
		_ = syscall.Seteuid(0)
		// Root is not bound by this limit, and other processes of nobody would count against it.
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY})
		_ = syscall.Setgroups(nil)
		_ = syscall.Setresgid(nobody, nobody, nobody)
		_ = syscall.Setresuid(nobody, nobody, nobody)
	}
	if user, group := syscall.Getuid(), syscall.Getgid(); user != syscall.Geteuid() || group != syscall.Getegid() {
		_ = syscall.Setresgid(group, group, group)
		_ = syscall.Setresuid(user, user, user)
	}
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if unix.Capget(&header, &sets[0]) == nil && sets[0].Permitted|sets[1].Permitted != 0 {
		clear(sets[:])
		_, _, _ = syscall.AllThreadsSyscall(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0)
	}
	// Whoever could debug the helper could read the program through it.
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}
