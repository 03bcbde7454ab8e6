package core

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"sort"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/target"
)

var (
	errNotInCore = errors.New("not in the core")
	errCut       = errors.New("the core is cut short")
	errShrunk    = errors.New("a file shrank while it was being read")
)

// ReadAt fills buffer from the core, and from the process's files where the
// core leaves out memory that they still hold.
func (p *Process) ReadAt(buffer []byte, addr target.Addr) error {
	for len(buffer) > 0 {
		part, err := p.dumped(addr)
		if errors.Is(err, errNotInCore) {
			part, err = p.fromFile(addr)
		}
		if err != nil {
			return err
		}
		n, err := part.ReadAt(buffer, 0)
		if n == 0 && err == io.EOF {
			return errShrunk
		} else if n == 0 {
			return err
		}
		buffer, addr = buffer[n:], addr+target.Addr(n)
	}
	return nil
}

// segmentAt returns the core's segment for addr, or nil.
func (p *Process) segmentAt(addr target.Addr) *elf.Prog64 {
	i := sort.Search(len(p.segments), func(i int) bool { return p.segments[i].Vaddr > uint64(addr) }) - 1
	if i < 0 || uint64(addr)-p.segments[i].Vaddr >= p.segments[i].Memsz {
		return nil
	}
	return &p.segments[i]
}

// dumped returns the bytes that the core holds from addr on: at least one.
func (p *Process) dumped(addr target.Addr) (*io.SectionReader, error) {
	segment := p.segmentAt(addr)
	if segment == nil || uint64(addr)-segment.Vaddr >= segment.Filesz {
		return nil, errNotInCore
	}
	size := uint64(p.core.part(segment.Off, min(segment.Filesz, segment.Memsz)).Size())
	if skip := uint64(addr) - segment.Vaddr; skip < size {
		return p.core.part(segment.Off+skip, size-skip), nil
	}
	return nil, errCut
}

// dumpedBytes reads up to size bytes that the core holds from addr on.
func (p *Process) dumpedBytes(addr target.Addr, size int) []byte {
	part, err := p.dumped(addr)
	if err != nil {
		return nil
	}
	return firstBytes(part, size)
}

// fileAt returns the mapping of a file that holds addr, or nil.
func (p *Process) fileAt(addr target.Addr) *fileMapping {
	i := sort.Search(len(p.files), func(i int) bool { return p.files[i].Start > addr }) - 1
	if i < 0 || !p.files[i].Contains(addr) {
		return nil
	}
	return &p.files[i]
}

// fromFile returns the rest of addr's page from the file that was mapped there.
// It goes no further, as the core may hold the next page.
func (p *Process) fromFile(addr target.Addr) (*io.SectionReader, error) {
	file := p.fileAt(addr)
	if file == nil || file.segment == nil && file.image.header != nil {
		return nil, errNotInCore
	}
	// The file's flags count too: relocated data is made read-only afterwards.
	if dump := p.segmentAt(addr); elfmatch.HasFlag(file.segment, elf.PF_W) || elfmatch.HasFlag(dump, elf.PF_W) {
		return nil, errNotInCore
	}
	contents, err := p.contents(file.image)
	if errors.Is(err, errNotInCore) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%w, and %w", errNotInCore, err)
	}
	offset, isStored := file.Offset+uint64(addr-file.Start), true
	if file.segment != nil {
		offset, isStored = file.image.storedAt(file.segment, offset)
	}
	part := contents.part(offset, uint64(target.PageSize-addr%target.PageSize))
	if !isStored || part.Size() == 0 {
		return nil, errNotInCore
	}
	return part, nil
}

// Holds reports whether the core itself has the byte at addr. It implements elfmatch.Dump.
func (p *Process) Holds(addr target.Addr) bool {
	_, err := p.dumped(addr)
	return err == nil
}
