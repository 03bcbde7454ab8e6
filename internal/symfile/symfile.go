// Package symfile writes the small ELF file by which gdb learns the names and lines of generated code.
//
// The file holds no code. Each function is an empty section and an ELF symbol. Each line is a DWARF
// unit of its own that covers one byte, so no other address has a line. Lines are not marked as
// statements, which keeps gdb from placing a breakpoint on one.
package symfile

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// MaxFunctions keeps the sections within what an ELF header can count.
const MaxFunctions = 1 << 14

// A File is what gdb is to know. No text in it may hold a NUL.
type File struct {
	Machine elf.Machine
	// Language is by gdb's name. gdb turns to it when a frame with a line is selected.
	Language string
	// Functions must not overlap.
	Functions []Function
	Lines     []Line
	// Sections and Entry, if set, are those of a loaded file that holds the functions. This is then a debug file for that.
	Sections []Section
	Entry    target.Addr
}

// A Function is a named piece of code.
type Function struct {
	Name       string
	Start, End target.Addr
}

// A Section is one that takes memory.
type Section struct {
	Name       string
	Flags      elf.SectionFlag
	Start, End target.Addr
}

// A Line is the place in the source of one address.
type Line struct {
	Addr   target.Addr
	Source Source
	Line   int
	// Inlined, unless empty, names a frame at Addr in place of the Function that starts at Within.
	Inlined string
	Within  target.Addr
}

// A Source is a file. gdb looks for a relative name in the folder, unless that is empty, and along its source path.
type Source struct{ Folder, Name string }

var order = binary.LittleEndian

// A stringTable starts with the empty string.
type stringTable []byte

func (t *stringTable) add(text string) uint32 {
	at := len(*t)
	*t = appendString(*t, text)
	return uint32(at)
}

func appendString(data []byte, text string) []byte { return append(append(data, text...), 0) }

func appendFixed(data []byte, value any) []byte {
	data, _ = binary.Append(data, order, value)
	return data
}

// Bytes returns the ELF file.
func (f *File) Bytes() []byte {
	headerSize := binary.Size(elf.Header64{})
	data, names, sections := make([]byte, headerSize), stringTable{0}, []elf.Section64{{}}
	symbols, loaded := appendFixed(nil, elf.Sym64{}), slices.Clone(f.Sections)
	for _, function := range f.Functions {
		holder := slices.IndexFunc(f.Sections, func(s Section) bool { return s.Start <= function.Start && function.End <= s.End })
		if holder < 0 {
			// Under "trust-readonly-sections", gdb would read zeros from one that is not writable.
			holder, loaded = len(loaded), append(loaded, Section{".jit", elf.SHF_ALLOC | elf.SHF_EXECINSTR | elf.SHF_WRITE, function.Start, function.End})
		}
		symbols = appendFixed(symbols, elf.Sym64{
			Name: names.add(function.Name), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC),
			Shndx: uint16(1 + holder), Value: uint64(function.Start), Size: uint64(function.End - function.Start),
		})
	}
	for _, section := range loaded {
		sections = append(sections, elf.Section64{
			Name: names.add(section.Name), Type: uint32(elf.SHT_NOBITS), Flags: uint64(section.Flags),
			Addr: uint64(section.Start), Off: uint64(headerSize), Size: uint64(section.End - section.Start), Addralign: 1,
		})
	}
	add := func(name uint32, kind elf.SectionType, contents []byte) *elf.Section64 {
		sections = append(sections, elf.Section64{Name: name, Type: uint32(kind), Off: uint64(len(data)), Size: uint64(len(contents)), Addralign: 1})
		data = append(data, contents...)
		return &sections[len(sections)-1]
	}
	for _, section := range f.debugSections() {
		add(names.add(section.name), elf.SHT_PROGBITS, section.data)
	}
	table := add(names.add(".symtab"), elf.SHT_SYMTAB, symbols)
	table.Link, table.Info, table.Entsize = uint32(len(sections)), 1, elf.Sym64Size
	ownName := names.add(".strtab")
	add(ownName, elf.SHT_STRTAB, names)

	header := elf.Header64{
		Type: uint16(elf.ET_EXEC), Machine: uint16(f.Machine), Version: uint32(elf.EV_CURRENT), Entry: uint64(f.Entry),
		Shoff: uint64(len(data)), Ehsize: uint16(headerSize), Shentsize: uint16(binary.Size(elf.Section64{})),
		Shnum: uint16(len(sections)), Shstrndx: uint16(len(sections) - 1),
	}
	copy(header.Ident[:], append([]byte(elf.ELFMAG), byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)))
	copy(data, appendFixed(nil, header))
	return appendFixed(data, sections)
}
