package object

import (
	"bytes"
	"debug/elf"
	"fmt"
	"math"
	"strings"
)

type section struct {
	elf.Section64
	name   string // .debug_x also for .zdebug_x
	zdebug bool

	unpacker *unpacker // nil until the bytes are first needed
}

func (s *section) has(flag elf.SectionFlag) bool { return elf.SectionFlag(s.Flags)&flag != 0 }
func (s *section) is(kind elf.SectionType) bool  { return elf.SectionType(s.Type) == kind }

func (s *section) holdsCode(addr uint64) bool {
	return s.has(elf.SHF_EXECINSTR) && addr-s.Addr < s.Size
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
	f.sections = make([]section, len(headers))
	names := f.stored(&headers[f.header.Shstrndx])
	for i, header := range headers {
		s := &f.sections[i]
		s.Section64, s.name = header, string(stringAt(names, header.Name))
		if rest, ok := strings.CutPrefix(s.name, ".zdebug_"); ok {
			s.name, s.zdebug = ".debug_"+rest, true
		}
	}
	return f.sections
}

// findSection returns nil unless the file holds the section's bytes.
func (f *File) findSection(name string) *section {
	sections := f.allSections()
	for i := range sections {
		if sections[i].name == name && !sections[i].is(elf.SHT_NOBITS) {
			return &sections[i]
		}
	}
	return nil
}

// stored returns a section's bytes as the file has them, or nil if it lacks them.
func (f *File) stored(s *elf.Section64) []byte {
	if elf.SectionType(s.Type) == elf.SHT_NOBITS {
		return nil
	}
	data, _ := f.read(s.Off, int(s.Size))
	return data
}

// Section returns a section's bytes, uncompressed, and its address; nil if there is none.
func (f *File) Section(name string) ([]byte, uint64) {
	s := f.findSection(name)
	if s == nil {
		return nil, 0
	}
	return f.sectionPrefix(name, math.MaxInt), s.Addr
}

func (f *File) sectionData(name string) []byte { return f.sectionPrefix(name, math.MaxInt) }

// sectionPrefix returns at least the first size bytes of a section, or all of a shorter one.
func (f *File) sectionPrefix(name string, size int) []byte {
	u := f.unpacker(name)
	if u == nil {
		return nil
	}
	if name == ".debug_info" && u.size > 0 {
		f.debug.prefetcher.follow(f, 100*min(size, u.size)/u.size)
	}
	return u.prefix(size)
}

func (f *File) unpacker(name string) *unpacker {
	s := f.findSection(name)
	if s == nil {
		return nil
	}
	if s.unpacker == nil {
		s.unpacker = newUnpacker(s, f.stored(&s.Section64))
	}
	return s.unpacker
}

// sectionErr says why a section that was asked for could not be unpacked.
func (f *File) sectionErr() error {
	for i := range f.sections {
		if s := &f.sections[i]; s.unpacker != nil && s.unpacker.failure() != nil {
			return fmt.Errorf("%s: cannot unpack %s: %w", f.Path, s.name, s.unpacker.failure())
		}
	}
	return nil
}

// stringAt returns an entry of a string table.
func stringAt(table []byte, offset uint32) []byte {
	if uint64(offset) >= uint64(len(table)) {
		return nil
	}
	text, _, _ := bytes.Cut(table[offset:], []byte{0})
	return text
}
