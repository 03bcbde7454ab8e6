package spidermonkey

import "github.com/jitbt/jitbt/internal/object/debuginfo"

// A dwarfField is a part of a layout that DWARF can fill.
type dwarfField struct {
	name string // in C++, for the user who is told that it is lacking
	fill func(*debuginfo.Types) bool
}

// A dwarfSource is where DWARF may have a number.
type dwarfSource struct {
	name string
	read func(*debuginfo.Types) (uint64, bool)
}

// take fills a number from the first source that exists.
func take[T ~int | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](to *T, sources ...dwarfSource) dwarfField {
	return dwarfField{sources[0].name, func(t *debuginfo.Types) bool {
		for _, s := range sources {
			if n, ok := s.read(t); ok && uint64(T(n)) == n {
				*to = T(n)
				return true
			}
		}
		return false
	}}
}

// maxTypeSize is above that of every type here. Damaged DWARF must not size a read.
const maxTypeSize = 1 << 16

// byName hands the members of an enum to renumber, which reports whether it could use them.
func byName(name string, renumber func(map[string]uint64) bool) dwarfField {
	return dwarfField{name, func(t *debuginfo.Types) bool {
		numbers := t.Enumerators(name)
		return numbers != nil && renumber(numbers)
	}}
}

func offsetOf(path string) dwarfSource { return bitField(path, 0) }

// bitField is the byte of a member, which is of use only if it starts at that bit.
func bitField(path string, bit uint64) dwarfSource {
	return dwarfSource{path, func(t *debuginfo.Types) (uint64, bool) {
		m, ok := t.Member(path)
		return m.Offset, ok && m.Bit == bit && m.Offset < maxTypeSize
	}}
}

// ifMember is n where a member exists.
func ifMember(path string, n uint64) dwarfSource {
	return dwarfSource{path, func(t *debuginfo.Types) (uint64, bool) {
		_, ok := t.Member(path)
		return n, ok
	}}
}

func sizeOf(name string) dwarfSource {
	return dwarfSource{name, func(t *debuginfo.Types) (uint64, bool) {
		size, ok := t.Size(name)
		return size, ok && size < maxTypeSize
	}}
}

func valueOf(name string) dwarfSource {
	return dwarfSource{name, func(t *debuginfo.Types) (uint64, bool) { return t.Constant(name) }}
}

func literal(n uint64) dwarfSource {
	return dwarfSource{read: func(*debuginfo.Types) (uint64, bool) { return n, true }}
}

// slotOf is the offset of the fixed slot that a constant numbers.
func slotOf(name string) dwarfSource {
	return dwarfSource{name, func(t *debuginfo.Types) (uint64, bool) {
		index, ok := t.Constant(name)
		return index * uint64(wordSize), ok && index < maxTypeSize
	}}.plus(sizeOf("js::NativeObject"))
}

func (s dwarfSource) plus(other dwarfSource) dwarfSource {
	return dwarfSource{s.name, func(t *debuginfo.Types) (uint64, bool) {
		a, ok := s.read(t)
		b, alsoOK := other.read(t)
		return a + b, ok && alsoOK
	}}
}
