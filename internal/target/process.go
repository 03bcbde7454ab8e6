// Package target describes the program under inspection: its architecture,
// registers, memory and mappings. It knows no language and no file format.
//
// Everything here is read-only, and everything read is untrusted.
package target

import "fmt"

// Addr is an address in the target, or a word that may be one.
type Addr uint64

func (a Addr) String() string { return fmt.Sprintf("%#x", uint64(a)) }

// Add returns a moved by a signed number of bytes.
func (a Addr) Add(bytes int64) Addr { return a + Addr(bytes) }

// UserBits is the width of the addresses that x86-64 Linux gives a program that asks for no wider ones.
const UserBits = 47

// Plausible reports whether a word may point to such a program's memory. It spares
// a search the reads that would show most words to be no pointer.
func (a Addr) Plausible() bool { return a >= PageSize && a>>UserBits == 0 }

// A Process is a stopped program: live, dead, or seen through gdb.
type Process interface {
	Arch() *Arch
	// ReadAt fills p or fails. The error gives only the cause; Memory adds the address.
	ReadAt(p []byte, addr Addr) error
	// Mappings lists the address space in ascending order.
	Mappings() ([]Mapping, error)
	// Files lists where this machine may keep a file that the target calls
	// path, best first. mapping is the file's lowest mapping, if it has one.
	Files(path string, mapping *Mapping) []string
}

// A Mapping is a run of pages with one origin.
type Mapping struct {
	Start, End Addr
	Offset     uint64 // of Start within the file
	Path       string // empty for anonymous memory; VDSO for the kernel's image
	Executable bool
	// Presumed means that the target does not say what is here: perhaps nothing, perhaps code.
	Presumed bool
	// Lost marks the code of an ELF file that a core neither holds nor names, and that was not found.
	Lost bool
}

// VDSO is the Path of the ELF image that the kernel maps into every process.
const VDSO = "[vdso]"

// Contains reports whether addr lies in m.
func (m Mapping) Contains(addr Addr) bool { return m.Start <= addr && addr < m.End }

// A Thread is one thread at the moment it stopped.
type Thread struct {
	ID   int
	Name string
	Regs Registers
	// Problem says why the registers are unknown, if they are.
	Problem string
}

// Progress is told how far a slow job has come. total is zero if unknown, and
// the last call for a job has done equal to total.
type Progress func(job string, done, total int64)
