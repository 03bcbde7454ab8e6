package object

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/elfmatch"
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
	header *elfmatch.Header
	// gaps are the whole pages between the segments. The kernel leaves those of the
	// program and the loader free, so other code may come to lie there, as the vDSO does on arm64.
	gaps []target.Mapping
	// outer is the module in whose gap this one lies.
	outer *Module
	// maybeStale means that another build may have taken the module's place.
	maybeStale bool
	// unverified means that nothing confirms that the file is the loaded build.
	unverified bool
	// replaced means that another build was found where the file was looked for.
	replaced bool

	file    *File // nil until first needed; see contents
	fileErr error
	// roots are the directories that may stand for the target's "/".
	roots []string
}

// findModule returns the module that starts at a mapping, or nil if none does.
func findModule(space *Space, mapping target.Mapping) *Module {
	m := &Module{Path: mapping.Path, Start: mapping.Start, space: space, mapping: mapping}
	header, err := m.loadedHeader()
	if unreadable := new(target.ReadError); errors.Is(err, errNotInCore) || errors.As(err, &unreadable) {
		// Some cores leave out even the first page of a file, and BOLT moves the program headers out of it.
		if file := m.File(); file != nil {
			header, err = m.headerFromFile(file), nil
		} else if header = m.headerFromMappings(); header != nil {
			err = nil
		}
	}
	if err != nil || elf.Machine(header.Machine) != space.Arch.Machine || len(header.Loads) == 0 {
		m.close()
		return nil
	}
	last := header.Loads[len(header.Loads)-1]
	m.header, m.Bias = header, header.Bias(m.Start)
	m.End = m.Bias + target.Addr(last.Vaddr+last.Memsz)
	if m.End <= m.Start || m.hasCodeAsData() || !m.isLoaded() {
		m.close()
		return nil
	}
	end := m.Start
	for _, load := range header.Loads {
		pages := target.SegmentMapping("", m.Bias+target.Addr(load.Vaddr), 0, load.Memsz)
		if m.Start < end && end < pages.Start {
			m.gaps = append(m.gaps, target.Mapping{Start: end, End: pages.Start})
		}
		end = max(end, pages.End)
	}
	return m
}

// isLoaded tells a loaded file from one that is only mapped as data, by whether
// its last segment lies where loading would put it.
func (m *Module) isLoaded() bool {
	last := m.header.Loads[len(m.header.Loads)-1]
	if m.Path == target.VDSO || last.Filesz == 0 {
		return true
	}
	addr := m.Bias + target.Addr(last.Vaddr)
	mapping, ok := m.space.Mapping(addr)
	// Some programs move their segments to anonymous huge pages.
	return !ok || mapping.Path == "" || mapping.Path == m.Path && mapping.Offset+uint64(addr-mapping.Start) == last.Off
}

// hasCodeAsData recognises a file that is mapped whole, as a symbolizer maps the libraries
// of its own process. Loading gives code a mapping to itself, or with the headers alone.
func (m *Module) hasCodeAsData() bool {
	i := slices.IndexFunc(m.header.Loads, func(load elf.Prog64) bool { return elfmatch.HasFlag(&load, elf.PF_X) })
	if i < 0 || m.mapping.Executable || m.Path == target.VDSO {
		return false
	}
	code := m.header.Loads[i]
	if i == 0 {
		// A core may not say whether the mapping is executable.
		end := m.Bias + target.Addr(code.Vaddr+code.Memsz)
		endsPage := func(size target.Addr) bool { return m.mapping.End == (end+size-1)&^(size-1) }
		return m.mapping.End > end && !slices.ContainsFunc(m.space.Arch.PageSizes, endsPage)
	}
	return m.mapping.Contains(m.Bias + target.Addr(code.Vaddr))
}

func (m *Module) readImage(offset uint64, size int) ([]byte, error) {
	return m.space.Mem.Bytes(m.Start+target.Addr(offset), size)
}

// isStillAt reports whether mapping holds the same build as when m was found.
func (m *Module) isStillAt(mapping target.Mapping) bool {
	if mapping.Path != m.Path || m.maybeStale {
		return false
	}
	now, err := m.loadedHeader()
	// What a core lacks does not change.
	return errors.Is(err, errNotInCore) || err == nil && bytes.Equal(now.BuildID, m.header.BuildID)
}

func (m *Module) close() {
	if m.file != nil {
		m.file.Close()
	}
	m.file = &File{header: new(elfmatch.Header)}
}

// Contains reports whether addr lies in the pages of the module's segments.
func (m *Module) Contains(addr target.Addr) bool {
	for _, gap := range m.gaps {
		if gap.Contains(addr) {
			return false
		}
	}
	return m.Start <= addr && addr < m.End
}

// HasCode reports whether addr lies in one of the module's executable segments.
func (m *Module) HasCode(addr target.Addr) bool {
	return elfmatch.HasFlag(m.header.LoadAt(uint64(addr-m.Bias)), elf.PF_X)
}

// isProgram tells the executable from libraries, which have no DT_DEBUG.
func (m *Module) isProgram() bool {
	_, hasDebug := m.contents().dynamicValues()[elf.DT_DEBUG]
	return hasDebug || elf.Type(m.header.Type) == elf.ET_EXEC
}

// BuildID returns the id of the loaded build, or nil if it has none.
func (m *Module) BuildID() []byte { return m.header.BuildID }

// File returns the module's file, or nil if this machine has none of the same
// build; FileErr then says why.
//
// Once it has been called, naming needs nothing more from the process, and
// different modules may be named in parallel.
func (m *Module) File() *File {
	if file := m.contents(); file.data != nil {
		return file
	}
	return nil
}

// contents returns the module's file, or else one that reads the process.
func (m *Module) contents() *File {
	if m.file == nil {
		if m.file, m.fileErr = m.open(); m.file != nil {
			m.file.module = m
		} else {
			m.file = &File{Path: m.Path, header: cmp.Or(m.header, new(elfmatch.Header)), module: m}
			m.file.ownTables()
		}
		for _, path := range m.space.Process.Files(m.Path, nil) {
			if root, ok := strings.CutSuffix(path, m.Path); ok {
				m.roots = append(m.roots, root)
			}
		}
	}
	m.file.Debug = m.space.Debug
	return m.file
}

// DebugErr says why debug information for the module was not used; see File.DebugErr.
func (m *Module) DebugErr() error {
	if m.file == nil {
		return nil
	}
	return m.file.DebugErr()
}

// FileErr says why the module has no file. It is nil until File is asked.
func (m *Module) FileErr() error { return m.fileErr }

func (m *Module) open() (*File, error) {
	if m.Path == target.VDSO {
		image, err := m.readImage(0, int(m.mapping.End-m.mapping.Start))
		if err != nil {
			return nil, err
		}
		return newFile(m.Path, image)
	}
	problem := fmt.Errorf("%s is not on this machine", m.Path)
	for _, path := range m.space.Process.Files(m.Path, &m.mapping) {
		file, err := Open(path)
		if err == nil && !m.accepts(file) {
			file.Close()
			m.space.sawOtherBuild = true
			m.replaced = true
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
	return data, m.Bias + addr
}

// MayHaveSection is true of any name if the module has no file, or that has no section headers.
func (m *Module) MayHaveSection(name string) bool {
	return m.File() == nil || len(m.file.allSections()) == 0 || m.file.HasSection(name)
}

// Bytes returns up to size bytes from addr, within one segment, and as the file has them. They are not relocated.
func (m *Module) Bytes(addr target.Addr, size int) []byte {
	return m.contents().loaded(uint64(addr-m.Bias), uint64(size))
}

// Data returns the bounds of the module's variables that have initial values.
func (m *Module) Data() (start, end target.Addr) {
	for _, load := range slices.Backward(m.header.Loads) {
		if elfmatch.HasFlag(&load, elf.PF_W) && load.Filesz > 0 {
			return m.Bias + target.Addr(load.Vaddr), m.Bias + target.Addr(load.Vaddr+load.Filesz)
		}
	}
	return 0, 0
}

// Constants returns the module's read-only data, in which a runtime can be
// recognised. Without a file that is the segment with the unwind tables, which
// linkers put beside .rodata.
func (m *Module) Constants() []byte {
	if data, _ := m.Section(".rodata"); data != nil {
		return data
	}
	if index := m.header.Find(elf.PT_GNU_EH_FRAME); index != nil {
		if segment := m.header.LoadAt(index.Vaddr); segment != nil {
			return m.contents().loaded(segment.Vaddr, index.Vaddr-segment.Vaddr)
		}
	}
	return nil
}

// Lookup finds a defined symbol by its raw name. It is quick, and opens no debug file.
func (m *Module) Lookup(name string) (Symbol, bool) {
	symbol, ok := m.contents().lookup(name)
	return symbol.moved(m.Bias), ok
}

// Symbols yields the defined symbols whose raw names have a prefix, including
// those of debug files on this machine.
func (m *Module) Symbols(prefix string) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for symbol := range m.contents().symbols(prefix) {
			if !yield(symbol.moved(m.Bias)) {
				return
			}
		}
	}
}

// Symbol finds the symbol that covers addr, and never a neighbour.
func (m *Module) Symbol(addr target.Addr) (Symbol, bool) {
	symbol, ok := m.contents().symbolAt(addr - m.Bias)
	return symbol.moved(m.Bias), ok
}

// Calls names the native calls at addr, innermost first. It returns at least one.
func (m *Module) Calls(addr target.Addr) []Location { return m.contents().Locate(addr - m.Bias) }
