// Package guesstest makes up processes in which to test and score guessing.
//
// Their stacks are as misleading as can be: every word but those that the frame is
// known to have saved is a stale return address.
package guesstest

import (
	"encoding/binary"
	"errors"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/guess"
)

// The address space has a page of calls, the code, and a stack.
const (
	calls     target.Addr = CodeBase - 2*target.PageSize
	CodeBase  target.Addr = 0x1000_0000
	stackLow  target.Addr = 0x7000_0000
	stackHigh target.Addr = 0x7100_0000

	// CFA is where the frame under test ends.
	CFA = stackHigh - 16*target.PageSize
	// True and Stale are return addresses, and follow the same kind of call.
	True  = calls + 0x100
	Stale = calls + 0x200
)

// A Process has anonymous code at CodeBase.
type Process struct {
	arch *target.Arch
	code []byte
	// Callee is where the calls before True and Stale lead. If zero, they go through a register.
	Callee target.Addr
	// Words has the words of the stack that are not Stale.
	Words map[target.Addr]target.Addr

	walker *unwind.Walker
}

// NewProcess returns a process whose only runtime is guessing.
func NewProcess(arch *target.Arch, code []byte) *Process {
	p := &Process{arch: arch, code: code, Words: map[target.Addr]target.Addr{}}
	space := object.NewSpace(p)
	p.walker = &unwind.Walker{Space: space, Unwinders: []unwind.Unwinder{guess.New(space, true)}}
	return p
}

// Walk starts a walk at a new stop.
func (p *Process) Walk(regs target.Registers, interrupted bool) *unwind.Walk {
	p.walker.Space.Mem.Invalidate()
	return p.walker.Start(regs, interrupted)
}

// Arch implements target.Process.
func (p *Process) Arch() *target.Arch { return p.arch }

// Files implements target.Process.
func (p *Process) Files(string, *target.Mapping) []string { return nil }

// Mappings implements target.Process.
func (p *Process) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{
		{Start: calls, End: calls + target.PageSize, Executable: true},
		{Start: CodeBase, End: CodeBase + target.Addr(len(p.code)+target.PageSize)&^(target.PageSize-1), Executable: true},
		{Start: stackLow, End: stackHigh},
	}, nil
}

// ReadAt implements target.Process, for whole pages.
func (p *Process) ReadAt(page []byte, addr target.Addr) error {
	clear(page)
	switch {
	case len(page) != target.PageSize:
		return errors.New("not a page")
	case addr == calls:
		for _, ret := range []target.Addr{True, Stale} {
			call := p.callBefore(ret)
			copy(page[int(ret-calls)-len(call):], call)
		}
	case addr-CodeBase <= target.Addr(len(p.code)):
		copy(page, p.code[addr-CodeBase:])
	case stackLow <= addr && addr < stackHigh:
		for at := 0; at < len(page); at += target.WordSize {
			word, ok := p.Words[addr+target.Addr(at)]
			if !ok {
				word = Stale
			}
			binary.LittleEndian.PutUint64(page[at:], uint64(word))
		}
	default:
		return errors.New("not mapped")
	}
	return nil
}

func (p *Process) callBefore(ret target.Addr) []byte {
	const blrX1, bl, callRAX, call = 0xd63f0020, 0x94000000, "\xff\xd0", "\xe8"
	switch {
	case p.arch == target.ARM64 && p.Callee == 0:
		return binary.LittleEndian.AppendUint32(nil, blrX1)
	case p.arch == target.ARM64:
		return binary.LittleEndian.AppendUint32(nil, bl|uint32(p.Callee-ret+4)/4)
	case p.Callee == 0:
		return []byte(callRAX)
	}
	return binary.LittleEndian.AppendUint32([]byte(call), uint32(p.Callee-ret))
}
