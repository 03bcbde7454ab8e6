package object

import (
	"bytes"
	"debug/elf"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/limits"
)

// maxSectionName is above every name that is looked for.
const maxSectionName = 64

type section struct {
	elf.Section64
	name   string // .debug_x also for .zdebug_x
	zdebug bool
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
	if elfmatch.ReadFunc(f.read).Decode(f.header.Shoff, headers) != nil || int(f.header.Shstrndx) >= len(headers) {
		return f.sections
	}
	f.sections = make([]section, len(headers))
	names := f.stored(&headers[f.header.Shstrndx])
	for i, header := range headers {
		s := &f.sections[i]
		s.Section64, s.name = header, string(boundedString(names, header.Name, maxSectionName))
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

// sectionAndAddr returns a section's bytes, uncompressed, and its address; nil if there is none.
func (f *File) sectionAndAddr(name string) ([]byte, uint64) {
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
	u, known := f.unpackers[name]
	if known {
		return u
	}
	if s := f.findSection(name); s != nil {
		u = f.newUnpacker(s)
	}
	if f.unpackers == nil {
		f.unpackers = map[string]*unpacker{}
	}
	f.unpackers[name] = u
	return u
}

// sectionErr says why a section that was asked for could not be unpacked.
func (f *File) sectionErr() error {
	for _, name := range slices.Sorted(maps.Keys(f.unpackers)) {
		if u := f.unpackers[name]; u != nil && u.failure() != nil {
			return fmt.Errorf("%s: cannot unpack %s: %w", f.Path, name, u.failure())
		}
	}
	return nil
}

// stringAt returns an entry of a string table, or the start of one that is too long.
func stringAt(table []byte, offset uint32) []byte { return boundedString(table, offset, limits.Name) }

func boundedString(table []byte, offset uint32, limit int) []byte {
	table = table[min(int(offset), len(table)):]
	text, _, _ := bytes.Cut(table[:min(limit, len(table))], []byte{0})
	return text
}
