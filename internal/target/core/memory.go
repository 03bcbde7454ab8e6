package core

import (
	"debug/elf"
	"errors"
	"fmt"
	"sort"

	"github.com/jitbt/jitbt/internal/target"
)

var (
	errAbsent = errors.New("not in the core")
	errCut    = errors.New("the core is cut short")
)

// ReadAt fills buffer from the core, and from the process's files where the
// core leaves out memory that they still hold.
func (p *Process) ReadAt(buffer []byte, addr target.Addr) error {
	for len(buffer) > 0 {
		data, err := p.dumped(addr)
		if errors.Is(err, errAbsent) {
			data, err = p.spliced(addr)
		}
		if err != nil {
			return err
		}
		n := copy(buffer, data)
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
func (p *Process) dumped(addr target.Addr) ([]byte, error) {
	segment := p.segmentAt(addr)
	if segment == nil || uint64(addr)-segment.Vaddr >= segment.Filesz {
		return nil, errAbsent
	}
	contents := held(p.data, segment.Off, min(segment.Filesz, segment.Memsz))
	if skip := uint64(addr) - segment.Vaddr; skip < uint64(len(contents)) {
		return contents[skip:], nil
	}
	return nil, errCut
}

// fileAt returns the mapping of a file that holds addr, or nil.
func (p *Process) fileAt(addr target.Addr) *fileMapping {
	i := sort.Search(len(p.files), func(i int) bool { return p.files[i].Start > addr }) - 1
	if i < 0 || !p.files[i].Contains(addr) {
		return nil
	}
	return &p.files[i]
}

// spliced returns the rest of addr's page from the file that was mapped there.
// It goes no further, as the core may hold the next page.
func (p *Process) spliced(addr target.Addr) ([]byte, error) {
	file := p.fileAt(addr)
	if file == nil || file.segment == nil && file.image.header != nil {
		return nil, errAbsent
	}
	// The file's flags count too: relocated data is made read-only afterwards.
	if dump := p.segmentAt(addr); file.segment != nil && hasFlag(file.segment, elf.PF_W) || dump != nil && hasFlag(dump, elf.PF_W) {
		return nil, errAbsent
	}
	contents, err := p.contents(file.image)
	if errors.Is(err, errAbsent) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%w, and %w", errAbsent, err)
	}
	data := held(contents, file.Offset+uint64(addr-file.Start), uint64(target.PageSize-addr%target.PageSize))
	if len(data) == 0 {
		return nil, errAbsent
	}
	return data, nil
}
