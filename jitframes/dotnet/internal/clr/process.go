// Package clr reads the records of a CoreCLR process: which function an address is in, which method that is,
// where the method's assembly lies, and the threads.
package clr

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/assembly"
)

// TableSymbol is a table of the addresses of the runtime's variables. It is zero until the runtime starts.
const TableSymbol = "g_dacTable"

const wordSize = target.WordSize

type addr = target.Addr

// A Process is one runtime at the current stop.
type Process struct {
	*Layout
	space *object.Space
	mem   *target.Memory
	// host is the ELF file that holds the runtime, and table its TableSymbol.
	host  *object.Module
	table addr
	// dump is nil unless the process is a core.
	dump target.Dump

	files files
	// unpacked keeps embedded PDBs from stop to stop, as the id stands for the content.
	unpacked map[assembly.PDBID]*assembly.PDB

	// The rest holds for one stop.
	modules target.Cache[addr, *Module]
	images  target.Cache[addr, *compiledImage]
	threads target.Memo[threadList]
}

// NewProcess reads nothing yet.
func NewProcess(space *object.Space, host *object.Module, l *Layout) *Process {
	table, _ := host.Lookup(TableSymbol)
	return &Process{
		Layout: l, space: space, mem: space.Mem, host: host, table: table.Addr, dump: target.DumpOf(space.Process),
		unpacked: map[assembly.PDBID]*assembly.PDB{},
	}
}

// variable returns the address of the variable with an index in the table.
func (p *Process) variable(r *target.Reader, index int) addr {
	return r.Word(p.table + addr(index)*wordSize)
}
