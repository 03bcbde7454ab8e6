package object

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// A File is an ELF file. Its addresses are those given at link time.
//
// Its bytes are mapped, and touching them faults if the file shrinks, so each
// way into the engine runs under debug.SetPanicOnFault.
type File struct {
	Path string
	// Debug must be set before names are asked for.
	Debug DebugOptions

	data   []byte
	mapped bool
	header *elfmatch.Header
	// relocated means that an unlinked object's tables hold its load addresses.
	relocated bool

	// module is set if a process has loaded the file. If data is then nil, the
	// file is missing and the process's memory stands in for it.
	module *Module

	// These are filled when first needed.
	sections []section
	tables   []*symbolTable
	index    *addressIndex
	frames   frameTables
	debug    companions
	prefixes map[string]bool // the answers of HasSymbolPrefix

	// unpackers has an entry for each section that was asked for; nil if the file lacks it.
	unpackers map[string]*unpacker
	excess    excess
	// refused says which table was left unread for a limit.
	refused error
}

// Open maps an ELF file.
func Open(path string) (*File, error) {
	handle, err := target.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	size, err := handle.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return nil, fmt.Errorf("%s: %w", path, elfmatch.ErrNotELF)
	}
	var data []byte
	err = limits.Map(int(size), func() (err error) {
		data, err = unix.Mmap(int(handle.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot map %s: %w", path, err)
	}
	file, err := newFile(path, data)
	if err != nil {
		_ = unix.Munmap(data)
		return nil, err
	}
	file.mapped = true
	return file, nil
}

// newFile reads an ELF file that is already in memory.
func newFile(name string, data []byte) (*File, error) {
	file := &File{Path: name, data: data}
	header, err := elfmatch.ReadFileHeader(file.read)
	if err != nil {
		if !errors.Is(err, elfmatch.ErrManySegments) {
			err = elfmatch.ErrNotELF
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	file.header = header
	return file, nil
}

// Close unmaps the file. Slices of it must no longer be used.
func (f *File) Close() {
	f.debug.prefetcher.stop()
	for _, companion := range f.debug.files() {
		companion.Close()
	}
	f.excess.release()
	if f.mapped {
		_ = unix.Munmap(f.data)
	}
	*f = File{Path: f.Path, header: f.header}
}

// Machine says which architecture the file is for.
func (f *File) Machine() elf.Machine { return elf.Machine(f.header.Machine) }

// Entry returns the entry point.
func (f *File) Entry() target.Addr { return target.Addr(f.header.Entry) }

// LoadedSections yields the names and headers of the sections that take memory.
func (f *File) LoadedSections(yield func(string, elf.Section64) bool) {
	for _, s := range f.allSections() {
		if s.has(elf.SHF_ALLOC) && !yield(s.name, s.Section64) {
			return
		}
	}
}

// HasSection reports whether the file holds a section's bytes.
func (f *File) HasSection(name string) bool { return f.findSection(name) != nil }

// Section returns a section's bytes, or nil, and its address.
func (f *File) Section(name string) ([]byte, target.Addr) {
	data, addr := f.sectionAndAddr(name)
	return data, target.Addr(addr)
}

// Lookup finds a defined symbol by its raw name.
func (f *File) Lookup(name string) (Symbol, bool) { return f.lookup(name) }

func (f *File) read(offset uint64, size int) ([]byte, error) {
	if size < 0 || offset > uint64(len(f.data)) || uint64(size) > uint64(len(f.data))-offset {
		return nil, io.ErrUnexpectedEOF
	}
	return f.data[offset:][:size:size], nil
}

func (f *File) isMissing() bool { return f.data == nil && f.module != nil }

// loaded returns up to size bytes from a link-time address, within one segment.
func (f *File) loaded(addr, size uint64) []byte {
	segment := f.header.LoadAt(addr)
	if segment == nil || addr-segment.Vaddr >= segment.Filesz {
		return nil
	}
	size = min(size, segment.Filesz-(addr-segment.Vaddr))
	var data []byte
	if f.isMissing() {
		data, _ = f.module.space.Mem.Bytes(f.module.Bias+target.Addr(addr), int(size))
	} else {
		data, _ = f.read(segment.Off+addr-segment.Vaddr, int(size))
	}
	return data
}
