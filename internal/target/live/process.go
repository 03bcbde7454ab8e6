// Package live reads a running process. It watches threads through /proc, and
// stops them for a moment with ptrace.
package live

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/jitbt/jitbt/internal/target"
	"golang.org/x/sys/unix"
)

// A Process is a running program. What is read from it outside a pause may
// be changing. It is not safe for concurrent use.
type Process struct {
	pid  int
	arch *target.Arch
	// identity is the folder in /proc, which goes stale if the id is used again.
	identity *os.File
	// memory is the "mem" file. Unlike process_vm_readv it reads execute-only
	// code, and never waits for a userfaultfd handler that we have stopped.
	memory *os.File
	// signatureMask is learned from a stopped thread.
	signatureMask target.Addr

	watches map[int]*Watch
	copies  []stackCopy
	// series is the tracer on whose thread a Series runs.
	series *tracer
	// disturbed has a sentence for each system call that a stop may have cut short.
	disturbed []string
}

var _ target.Process = (*Process)(nil)

// Open finds the process that has an id, or a thread with that id. It does not
// stop the process.
func Open(pid int) (*Process, error) {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil, errors.New("/proc is missing or belongs to another pid namespace: mount one for this namespace")
	}
	task, err := readStatus(pid)
	if err != nil {
		return nil, refusal(pid, err)
	}
	p := &Process{pid: task.number("Tgid"), watches: map[int]*Watch{}}
	if p.pid == os.Getpid() {
		return nil, fmt.Errorf("process %d is this one, which cannot stop itself: run jitbt from another process", p.pid)
	}
	if p.identity, err = os.Open(procPath(p.pid, "")); err != nil {
		return nil, refusal(p.pid, err)
	}
	if err := p.openImage(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// checkIdentity fails if the process has gone, even if another now has its id.
func (p *Process) checkIdentity() error {
	if unix.Faccessat(int(p.identity.Fd()), "status", unix.F_OK, 0) != nil {
		return fmt.Errorf("process %d has ended", p.pid)
	}
	return nil
}

// Refresh follows the process through an exec. It fails if the process has ended.
func (p *Process) Refresh() error {
	if err := p.checkIdentity(); err != nil {
		return err
	}
	return p.openImage()
}

// Threads lists the ids of the threads, oldest first.
func (p *Process) Threads() []int { return threadIDs(p.pid) }

// openImage opens the program that the process runs now, which an exec changes.
func (p *Process) openImage() error {
	var header elf.Header32 // its first fields are those of every class
	var memory *os.File
	err := p.viaLiveThread(func(tid int) error {
		exe, err := os.Open(procPath(tid, "exe"))
		if err != nil {
			return err
		}
		defer exe.Close()
		if err := binary.Read(exe, binary.LittleEndian, &header); err != nil {
			return err
		}
		memory, err = os.Open(procPath(tid, "mem"))
		return err
	})
	if err != nil {
		return refusal(p.pid, err)
	}
	p.memory.Close()
	p.memory = memory

	if elf.Class(header.Ident[elf.EI_CLASS]) == elf.ELFCLASS32 {
		return fmt.Errorf("process %d is a 32-bit program, and jitbt reads only 64-bit ones: use gdb", p.pid)
	}
	machine := elf.Machine(header.Machine)
	arch := target.ArchOf(machine)
	if arch == nil {
		return fmt.Errorf("process %d is a program for %v, which jitbt does not support: use gdb", p.pid, machine)
	}
	p.arch = arch
	return nil
}

// viaLiveThread calls use with a thread whose folder in /proc shows the address
// space. The main thread's does not once it has exited, and any may exit meanwhile.
func (p *Process) viaLiveThread(use func(tid int) error) error {
	const attempts = 100
	err := use(p.pid)
	if err == nil || isAlive(p.pid) {
		return err
	}
	for range attempts {
		tids := threadIDs(p.pid)
		if len(tids) < 2 {
			break
		}
		for _, tid := range tids[1:] {
			if err = use(tid); err == nil || isAlive(tid) {
				return err
			}
		}
	}
	return err
}

// PID returns the id of the process, even if Open was given that of a thread.
func (p *Process) PID() int { return p.pid }

// Identity says which process this is, for target.IdentityOf.
func (p *Process) Identity() target.Identity {
	id := procDir(p.pid).Identity()
	_ = p.viaLiveThread(func(tid int) error {
		id.Dir = procDir(tid)
		_, err := os.Readlink(procPath(tid, "root"))
		return err
	})
	return id
}

// Arch implements target.Process.
func (p *Process) Arch() *target.Arch { return p.arch }

// ReadAt implements target.Process.
func (p *Process) ReadAt(data []byte, addr target.Addr) error {
	err := p.readMemory(data, addr)
	for _, stack := range p.copies {
		stack.overlay(data, addr)
	}
	return err
}

func (p *Process) readMemory(data []byte, addr target.Addr) error {
	_, err := p.memory.ReadAt(data, int64(addr))
	switch {
	case err == io.EOF:
		return errors.New("the process has ended")
	case errors.Is(err, unix.EIO), int64(addr) < 0:
		return errors.New("not mapped")
	}
	return err
}

// ReadPages implements target.PageReader. It is several times as quick as ReadAt, but
// may wait for a userfaultfd handler, so it is only for pages that ReadAt has just read.
func (p *Process) ReadPages(data []byte, bases []target.Addr) int {
	var runs []unix.RemoteIovec
	for _, base := range bases {
		if last := len(runs) - 1; last >= 0 && runs[last].Base+uintptr(runs[last].Len) == uintptr(base) {
			runs[last].Len += target.PageSize
		} else {
			runs = append(runs, unix.RemoteIovec{Base: uintptr(base), Len: target.PageSize})
		}
	}
	n, _ := unix.ProcessVMReadv(p.pid, []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}, runs, 0)
	return max(n, 0) / target.PageSize
}

// Mappings implements target.Process.
func (p *Process) Mappings() (mappings []target.Mapping, err error) {
	err = p.viaLiveThread(func(tid int) error {
		if mappings, err = procDir(tid).Mappings(); err == nil && len(mappings) == 0 {
			return unix.ESRCH
		}
		return err
	})
	if err != nil {
		return nil, refusal(p.pid, err)
	}
	return mappings, nil
}

// Files implements target.Process.
func (p *Process) Files(path string, mapping *target.Mapping) (files []string) {
	// If the process has ended, the last answer still names the plain path.
	_ = p.viaLiveThread(func(tid int) error {
		files = procDir(tid).Files(path, mapping)
		_, err := os.Readlink(procPath(tid, "root"))
		return err
	})
	return files
}

// Close releases the files that p holds. The process is not affected.
func (p *Process) Close() error {
	for _, w := range p.watches {
		w.closeProbe()
	}
	return errors.Join(p.identity.Close(), p.memory.Close())
}
