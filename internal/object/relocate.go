package object

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"iter"
)

// The layout of an Elf64_Rela.
const (
	relaInfo   = 8
	relaAddend = 16
	relaSize   = 24
)

// relas yields the records of a relocation section, each with its index.
func relas(records []byte) iter.Seq2[uint64, elf.Rela64] {
	return func(yield func(uint64, elf.Rela64) bool) {
		word := binary.LittleEndian.Uint64
		for i, rest := uint64(0), records; len(rest) >= relaSize; i, rest = i+1, rest[relaSize:] {
			if !yield(i, elf.Rela64{Off: word(rest), Info: word(rest[relaInfo:]), Addend: int64(word(rest[relaAddend:]))}) {
				return
			}
		}
	}
}

// A relocation is a way of writing an address into a section.
type relocation struct {
	size     uint64
	relative bool // to the place that is written
}

// relocations holds the kinds that compilers use in unwind tables and DWARF.
var relocations = map[elf.Machine]map[uint32]relocation{
	elf.EM_X86_64: {
		uint32(elf.R_X86_64_64):   {8, false},
		uint32(elf.R_X86_64_32):   {4, false},
		uint32(elf.R_X86_64_32S):  {4, false},
		uint32(elf.R_X86_64_PC64): {8, true},
		uint32(elf.R_X86_64_PC32): {4, true},
	},
	elf.EM_AARCH64: {
		uint32(elf.R_AARCH64_ABS64):  {8, false},
		uint32(elf.R_AARCH64_ABS32):  {4, false},
		uint32(elf.R_AARCH64_PREL64): {8, true},
		uint32(elf.R_AARCH64_PREL32): {4, true},
	},
}

// NewLoadedFile reads an object as a JIT hands it to debuggers: perhaps not
// linked, but with load addresses in its section headers.
func NewLoadedFile(name string, image []byte) (*File, error) {
	f, err := newFile(name, bytes.Clone(image))
	if err != nil || elf.Type(f.header.Type) != elf.ET_REL {
		return f, err
	}
	sections := f.allSections()
	for i := range sections {
		// DWARF refers to its own sections by offset, even if they were loaded.
		if s := &sections[i]; !s.has(elf.SHF_ALLOC) {
			s.Addr = 0
		}
	}
	// Sections do not overlap in a sound file, so together they are no larger than it.
	budget := len(image)
	for i := range sections {
		if s := &sections[i]; s.is(elf.SHT_RELA) && int(s.Link) < len(sections) && int(s.Info) < len(sections) {
			records := f.stored(&s.Section64)
			if budget -= len(records); budget < 0 {
				break
			}
			symbols := &symbolTable{records: f.stored(&sections[s.Link].Section64), sections: sections, relocatable: true}
			f.relocate(&sections[s.Info], records, symbols)
		}
	}
	f.relocated = true
	return f, nil
}

func (f *File) relocate(s *section, records []byte, symbols *symbolTable) {
	data, kinds := f.stored(&s.Section64), relocations[elf.Machine(f.header.Machine)]
	for _, rela := range relas(records) {
		kind, known := kinds[elf.R_TYPE64(rela.Info)]
		offset, symbol := rela.Off, int(elf.R_SYM64(rela.Info))
		if !known || symbol >= symbols.len() || offset > uint64(len(data)) || kind.size > uint64(len(data))-offset {
			continue
		}
		value := symbols.at(symbol).value() + uint64(rela.Addend)
		if kind.relative {
			value -= s.Addr + offset
		}
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], value)
		copy(data[offset:], word[:kind.size])
	}
}
