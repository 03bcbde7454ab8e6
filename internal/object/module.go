package object

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jitbt/jitbt/internal/target"
)

// A Module is one ELF file as a process has loaded it.
type Module struct {
	Path       string // as the target knows it
	Start, End target.Addr
	// Bias is what loading added to the addresses in the file.
	Bias target.Addr

	space   *Space
	mapping target.Mapping
	// header comes from the target's memory where that holds it, so that a
	// file on this machine can be checked against what was really loaded.
	header *header

	opened  bool
	file    *File // nil if no matching file was found
	fileErr error

	frames frameTables
}

// findModule returns the module that starts at a mapping, or nil if none does.
func findModule(space *Space, mapping target.Mapping) *Module {
	m := &Module{Path: mapping.Path, Start: mapping.Start, space: space, mapping: mapping}
	header, err := readHeader(m.readImage)
	if unreadable := new(target.ReadError); errors.As(err, &unreadable) {
		// Some cores leave out even the first page of a file.
		if file := m.File(); file != nil {
			header, err = file.header, nil
		}
	}
	if err != nil || header.machine != space.Arch.Machine {
		m.close()
		return nil
	}
	low, high := header.extent()
	m.header, m.Bias = header, m.Start-low
	m.End = m.Bias + high
	if m.End <= m.Start || !m.isLoaded() {
		m.close()
		return nil
	}
	return m
}

// isLoaded tells a loaded file from one that is only mapped as data, by whether
// its last segment lies where loading would put it.
func (m *Module) isLoaded() bool {
	last := m.header.loads[len(m.header.loads)-1]
	if m.Path == target.VDSO || last.Filesz == 0 {
		return true
	}
	addr := m.Bias + target.Addr(last.Vaddr)
	mapping, ok := m.space.Mapping(addr)
	// Some programs move their segments to anonymous huge pages.
	return !ok || mapping.Path == "" || mapping.Path == m.Path && mapping.Offset+uint64(addr-mapping.Start) == last.Off
}

func (m *Module) readImage(offset uint64, size int) ([]byte, error) {
	return m.space.Mem.Bytes(m.Start+target.Addr(offset), size)
}

// isStillAt reports whether mapping holds the same build as when m was found.
func (m *Module) isStillAt(mapping target.Mapping) bool {
	if mapping.Path != m.Path {
		return false
	}
	now, err := readHeader(m.readImage)
	return err == nil && bytes.Equal(now.buildID, m.header.buildID)
}

func (m *Module) close() {
	if m.file != nil {
		m.file.Close()
	}
	m.opened, m.file, m.frames = true, nil, frameTables{}
}

// Contains reports whether addr lies within the module's segments or between them.
func (m *Module) Contains(addr target.Addr) bool { return m.Start <= addr && addr < m.End }

// HasCode reports whether addr lies in one of the module's executable segments.
func (m *Module) HasCode(addr target.Addr) bool {
	segment := m.header.segmentAt(uint64(addr - m.Bias))
	return segment != nil && elf.ProgFlag(segment.Flags)&elf.PF_X != 0
}

// BuildID returns the id of the loaded build, or nil if it has none.
func (m *Module) BuildID() []byte { return m.header.buildID }

// File returns the module's file, or nil if this machine has none of the same
// build; FileErr then says why.
func (m *Module) File() *File {
	if !m.opened {
		m.opened = true
		m.file, m.fileErr = m.open()
	}
	return m.file
}

// FileErr says why the module has no file. It is nil until File is asked.
func (m *Module) FileErr() error { return m.fileErr }

func (m *Module) open() (*File, error) {
	if m.Path == target.VDSO {
		image, err := m.readImage(0, int(m.mapping.End-m.mapping.Start))
		if err != nil {
			return nil, err
		}
		return NewFile(m.Path, image)
	}
	problem := fmt.Errorf("%s is not on this machine", m.Path)
	for _, path := range m.space.Process.Files(m.Path, &m.mapping) {
		file, err := Open(path)
		if err == nil && m.header != nil && !m.header.sameBuild(file.header) {
			file.Close()
			err = fmt.Errorf("%s is not the build that was loaded, so it is not used", path)
		}
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			problem = err
		}
	}
	return nil, problem
}

// Section returns a section's bytes as the file has them, and its address in
// the process. The bytes are nil if there is no such section.
func (m *Module) Section(name string) ([]byte, target.Addr) {
	if m.File() == nil {
		return nil, 0
	}
	data, addr := m.file.Section(name)
	return data, m.Bias + target.Addr(addr)
}

// Constants returns the module's read-only data, in which a runtime can be
// recognised. Without a file that is the segment with the unwind tables, which
// linkers put beside .rodata.
func (m *Module) Constants() []byte {
	if data, _ := m.Section(".rodata"); data != nil {
		return data
	}
	if index := m.header.find(elf.PT_GNU_EH_FRAME); index != nil {
		if segment := m.header.segmentAt(index.Vaddr); segment != nil {
			return m.loaded(segment.Vaddr, index.Vaddr-segment.Vaddr)
		}
	}
	return nil
}

// loaded returns up to size bytes from a link-time address, within one segment:
// from the file if there is one, and otherwise from the process.
func (m *Module) loaded(addr, size uint64) []byte {
	segment := m.header.segmentAt(addr)
	if segment == nil || addr-segment.Vaddr >= segment.Filesz {
		return nil
	}
	size = min(size, segment.Filesz-(addr-segment.Vaddr))
	var data []byte
	if m.File() != nil {
		data, _ = m.file.read(segment.Off+addr-segment.Vaddr, int(size))
	} else {
		data, _ = m.space.Mem.Bytes(m.Bias+target.Addr(addr), int(size))
	}
	return data
}

// Lookup finds a defined symbol by its raw name.
func (m *Module) Lookup(name string) (Symbol, bool) {
	if m.File() == nil {
		return Symbol{}, false
	}
	symbol, ok := m.file.Lookup(name)
	return symbol.moved(m.Bias), ok
}

// Symbol finds the symbol that covers addr, and never a neighbour.
func (m *Module) Symbol(addr target.Addr) (Symbol, bool) {
	if m.File() == nil {
		return Symbol{}, false
	}
	symbol, ok := m.file.Symbol(addr - m.Bias)
	return symbol.moved(m.Bias), ok
}

// Calls names the native calls at addr, innermost first. It returns at least one.
func (m *Module) Calls(addr target.Addr) []Location {
	if m.File() == nil {
		return []Location{{}}
	}
	return m.file.Locate(addr - m.Bias)
}
