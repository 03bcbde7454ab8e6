package main

import (
	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// self is this process as a target.Process. It does not stand still, so the kernel
// does the reading: memory that another thread unmaps is then an error, not a fault.
type self struct{}

const (
	processDir target.ProcDir = "/proc/self"
	// threadDir holds even after the main thread has exited, which empties processDir.
	threadDir target.ProcDir = "/proc/thread-self"
)

func (self) Arch() *target.Arch { return target.Host }

func (self) ReadAt(p []byte, addr target.Addr) error {
	if len(p) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &p[0], Len: uint64(len(p))}}
	n, err := unix.ProcessVMReadv(unix.Gettid(), local, []unix.RemoteIovec{{Base: uintptr(addr), Len: len(p)}}, 0)
	if err == unix.ENOSYS { // as under qemu-user
		n, err = readMemoryFile(p, addr)
	}
	if err == nil && n < len(p) {
		return unix.EFAULT
	}
	return err
}

// readMemoryFile does not keep the file, through which a forked child could read its parent.
func readMemoryFile(p []byte, addr target.Addr) (int, error) {
	file, err := unix.Open(string(threadDir)+"/mem", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(file)
	return unix.Pread(file, p, int64(addr))
}

// Mappings asks processDir first, since under qemu-user the other has the emulator's view.
func (self) Mappings() ([]target.Mapping, error) {
	if mappings, _ := processDir.Mappings(); len(mappings) > 0 {
		return mappings, nil
	}
	return threadDir.Mappings()
}

func (self) Files(path string, mapping *target.Mapping) []string {
	return threadDir.Files(path, mapping)
}

func (self) Identity() target.Identity { return processDir.Identity() }
