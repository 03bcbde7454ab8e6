package object

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"

	"golang.org/x/sys/unix"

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
	header *header

	sections []section // nil until first needed
	symbols  *symbolIndex
}

type section struct {
	elf.Section64
	name string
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
		return nil, fmt.Errorf("%s: %w", path, errNotELF)
	}
	data, err := unix.Mmap(int(handle.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file, err := NewFile(path, data)
	if err != nil {
		_ = unix.Munmap(data)
		return nil, err
	}
	file.mapped = true
	return file, nil
}

// NewFile reads an ELF file that is already in memory.
func NewFile(name string, data []byte) (*File, error) {
	file := &File{Path: name, data: data}
	header, err := readHeader(file.read)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, errNotELF)
	}
	file.header = header
	return file, nil
}

// Close unmaps the file. Slices of it must no longer be used.
func (f *File) Close() {
	if f.mapped {
		_ = unix.Munmap(f.data)
	}
	*f = File{Path: f.Path, header: f.header}
}

func (f *File) read(offset uint64, size int) ([]byte, error) {
	if size < 0 || offset > uint64(len(f.data)) || uint64(size) > uint64(len(f.data))-offset {
		return nil, io.ErrUnexpectedEOF
	}
	return f.data[offset:][:size:size], nil
}

func (f *File) allSections() []section {
	if f.sections != nil {
		return f.sections
	}
	f.sections = []section{}
	headers := make([]elf.Section64, f.header.Shnum)
	if decode(f.read, f.header.Shoff, headers) != nil || int(f.header.Shstrndx) >= len(headers) {
		return f.sections
	}
	names := f.contents(&headers[f.header.Shstrndx])
	for _, header := range headers {
		f.sections = append(f.sections, section{header, string(stringAt(names, header.Name))})
	}
	return f.sections
}

func (f *File) findSection(name string) *section {
	sections := f.allSections()
	for i := range sections {
		if sections[i].name == name {
			return &sections[i]
		}
	}
	return nil
}

// contents returns a section's bytes as stored, or nil if the file lacks them.
func (f *File) contents(s *elf.Section64) []byte {
	if elf.SectionType(s.Type) == elf.SHT_NOBITS {
		return nil
	}
	data, _ := f.read(s.Off, int(s.Size))
	return data
}

// Section returns a section's bytes and address; nil if there is none.
func (f *File) Section(name string) ([]byte, uint64) {
	s := f.findSection(name)
	if s == nil || elf.SectionFlag(s.Flags)&elf.SHF_COMPRESSED != 0 {
		return nil, 0
	}
	return f.contents(&s.Section64), s.Addr
}

// stringAt returns an entry of a string table.
func stringAt(table []byte, offset uint32) []byte {
	if uint64(offset) >= uint64(len(table)) {
		return nil
	}
	text, _, _ := bytes.Cut(table[offset:], []byte{0})
	return text
}
