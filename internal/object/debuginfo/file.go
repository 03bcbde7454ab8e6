package debuginfo

import (
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
)

// maxRereads bounds how often a section of lists is read through. Damaged
// entries could otherwise all point into one long list, at quadratic cost.
const maxRereads = 16

// About how many bytes it takes to keep one of each.
const (
	unitCost  = 576
	callCost  = 128
	fieldCost = 24
	markCost  = 24
	entryCost = 128 // of an index, with its room to grow
	mapCost   = 64  // an entry in a map
)

// A file is the debug sections of one ELF file, and what was read from them.
type file struct {
	sections   Sections
	supplement *file
	findSplit  SplitFinder
	isSplit    bool // a .dwo file, or one unit's part of a .dwp
	// budget is for all that is kept. Once it has refused, a table may lack any part.
	budget *limits.Budget

	units   map[uint64]*unit // by offset; nil where damaged
	bounds  []uint64         // the offsets between units, as far as a reference has led
	abbrevs map[abbrevKey]abbrevTable
	spent   map[string]uint64 // bytes of lists read, by section
}

func newFile(sections Sections, budget *limits.Budget) *file {
	return &file{
		budget:   budget,
		sections: sections,
		units:    map[uint64]*unit{},
		bounds:   []uint64{0},
		abbrevs:  map[abbrevKey]abbrevTable{},
		spent:    map[string]uint64{},
	}
}

func (f *file) whole(section string) []byte { return f.sections(section, math.MaxInt) }

// at returns a cursor that reaches at least size bytes, if the section does.
func (f *file) at(section string, offset, size uint64) decode.Cursor {
	return decode.At(f.sections(section, int(min(offset+size, math.MaxInt))), offset)
}

// record returns a unit or line table without asking for what lies after it.
func (f *file) record(section string, offset uint64) (body decode.Cursor, offsetSize uint64) {
	const maxLengthSize = 12
	c := f.at(section, offset, maxLengthSize)
	length, offsetSize := c.Uint(4), uint64(4)
	if length == math.MaxUint32 { // the form of the length also gives the size of the offsets within
		length, offsetSize = c.Uint(8), 8
	}
	if length == 0 {
		return decode.Cursor{}, offsetSize
	}
	c = f.at(section, c.Pos(), length)
	return c.Sub(length), offsetSize
}

// readList lets read go through a list whose length is not known beforehand.
func (f *file) readList(section string, offset uint64, read func(*decode.Cursor)) {
	data := f.whole(section)
	if f.budget.Err() == nil && f.spent[section] < maxRereads*uint64(len(data)) {
		c := decode.At(data, offset)
		read(&c)
		f.spent[section] += c.Pos() - offset
	}
}

// word returns an element of the table that starts at base.
func (f *file) word(section string, base, index, size uint64) (uint64, bool) {
	c := f.at(section, base+index*size, size)
	return c.Uint(size), !c.Failed()
}

func (f *file) stringAt(section string, offset uint64) string {
	c := f.at(section, offset, limits.Name)
	return string(c.CString(limits.Name))
}

func (f *file) unitAt(offset uint64) *unit {
	u, ok := f.units[offset]
	if !ok && f.budget.Spend(unitCost) {
		u = readUnit(f, offset)
		f.units[offset] = u
	}
	return u
}

func (f *file) unitEnd(offset uint64) (uint64, bool) {
	body, _ := f.record(".debug_info", offset)
	return body.Pos() + body.Left(), body.More() && f.budget.Err() == nil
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
		f.bounds = limits.Append(f.budget, f.bounds, last)
	}
	next, _ := slices.BinarySearch(f.bounds, offset+1)
	return f.unitAt(f.bounds[next-1])
}
