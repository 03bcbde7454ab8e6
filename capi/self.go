package main

import (
	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// self is this process as a target.Process. It does not stand still, so the kernel
// does the reading: memory that another thread unmaps is then an error, not a fault.
type self struct{}

// ownDir holds even after the main thread has exited, which empties /proc/self.
const ownDir target.ProcDir = "/proc/thread-self"

func (self) Arch() *target.Arch { return target.AMD64 }

func (self) ReadAt(p []byte, addr target.Addr) error {
	if len(p) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &p[0], Len: uint64(len(p))}}
	n, err := unix.ProcessVMReadv(unix.Gettid(), local, []unix.RemoteIovec{{Base: uintptr(addr), Len: len(p)}}, 0)
	if err == nil && n < len(p) {
		return unix.EFAULT
	}
	return err
}

func (self) Mappings() ([]target.Mapping, error) { return ownDir.Mappings() }

func (self) Files(path string, mapping *target.Mapping) []string { return ownDir.Files(path, mapping) }

func (self) Identity() target.Identity { return target.ProcDir("/proc/self").Identity() }
