package debuginfo

import (
	"math"
	"slices"
)

// maxRereads bounds how often a section of lists is read through. Damaged
// entries could otherwise all point into one long list, at quadratic cost.
const maxRereads = 16

// A file is the debug sections of one ELF file, and what was read from them.
type file struct {
	sections   Sections
	supplement *file

	units   map[uint64]*unit // by offset; nil where damaged
	bounds  []uint64         // the offsets between units, as far as a reference has led
	abbrevs map[abbrevKey]abbrevTable
	spent   map[string]uint64 // bytes of lists read, by section
}

func newFile(sections Sections) *file {
	return &file{
		sections: sections,
		units:    map[uint64]*unit{},
		bounds:   []uint64{0},
		abbrevs:  map[abbrevKey]abbrevTable{},
		spent:    map[string]uint64{},
	}
}

func (f *file) whole(section string) []byte { return f.sections(section, math.MaxInt) }

// at returns a cursor that reaches at least size bytes, if the section does.
func (f *file) at(section string, offset, size uint64) cursor {
	return cursor{data: f.sections(section, int(min(offset+size, math.MaxInt))), pos: offset}
}

// record returns a unit or line table without asking for what lies after it.
func (f *file) record(section string, offset uint64) (body cursor, offsetSize uint64) {
	c := f.at(section, offset, maxLengthSize)
	length, offsetSize := c.length()
	if c.failed {
		return c, offsetSize
	}
	c = f.at(section, c.pos, length)
	return c.take(length), offsetSize
}

// readList lets read go through a list whose length is not known beforehand.
func (f *file) readList(section string, offset uint64, read func(*cursor)) {
	c := cursor{data: f.whole(section), pos: offset}
	if f.spent[section] < maxRereads*uint64(len(c.data)) {
		read(&c)
		f.spent[section] += c.pos - offset
	}
}

// word returns an element of the table that starts at base.
func (f *file) word(section string, base, index, size uint64) (uint64, bool) {
	c := f.at(section, base+index*size, size)
	return c.uint(size), !c.failed
}

// maxString is far above the longest mangled names of real programs.
const maxString = 64 << 10

func (f *file) stringAt(section string, offset uint64) string {
	c := f.at(section, offset, maxString)
	c = c.take(min(c.left(), maxString))
	return string(c.cstring())
}

func (f *file) unitAt(offset uint64) *unit {
	u, ok := f.units[offset]
	if !ok {
		u = readUnit(f, offset)
		f.units[offset] = u
	}
	return u
}

func (f *file) unitEnd(offset uint64) (uint64, bool) {
	body, _ := f.record(".debug_info", offset)
	return uint64(len(body.data)), !body.failed
}

func (f *file) unitOffsets(yield func(uint64) bool) {
	for offset := uint64(0); ; {
		end, ok := f.unitEnd(offset)
		if !ok || !yield(offset) {
			return
		}
		offset = end
	}
}

// unitAround returns the unit that holds an entry, or nil.
func (f *file) unitAround(offset uint64) *unit {
	for last := f.bounds[len(f.bounds)-1]; last <= offset; {
		var ok bool
		if last, ok = f.unitEnd(last); !ok {
			return nil
		}
		f.bounds = append(f.bounds, last)
	}
	next, _ := slices.BinarySearch(f.bounds, offset+1)
	return f.unitAt(f.bounds[next-1])
}
