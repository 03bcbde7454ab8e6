package debuginfo

import (
	"encoding/binary"
	"math"

	"github.com/jitbt/jitbt/internal/decode"
)

// A SplitFinder offers to holds the files that may have a split unit, until one is
// accepted. The unit was written to the file name, by a compiler that ran in directory.
// Only the sections of the accepted file must stay valid.
type SplitFinder func(directory, name string, holds func(Sections) bool)

// FindSplitWith says how to reach the .dwo and .dwp files of a build with -gsplit-dwarf.
func (info *Info) FindSplitWith(find SplitFinder) { info.file.findSplit = find }

// isSkeleton reports whether the unit's entries were written to another file.
func (u *unit) isSkeleton() bool { return u.root.splitName.present() && !u.file.isSplit }

// described returns the unit that has u's functions: its split unit if that is found, or else u.
func (u *unit) described() *unit {
	if u.split != nil {
		return u.split
	}
	u.split = u
	if u.isSkeleton() && u.file.findSplit != nil {
		u.file.findSplit(u.text(".debug_info", u.root.directory), u.text(".debug_info", u.root.splitName), u.adoptSplit)
	}
	return u.split
}

func (u *unit) adoptSplit(sections Sections) bool {
	parts, ok := packagedParts(sections(".debug_cu_index", math.MaxInt), u.splitID)
	if !ok {
		return false
	}
	f := newFile(func(name string, size int) []byte {
		part, isPart := parts[name]
		if !isPart {
			return sections(name+".dwo", size)
		}
		end := part.Start + min(uint64(size), part.End-part.Start)
		data := sections(name+".dwo", int(end))
		return data[min(part.Start, uint64(len(data))):min(end, uint64(len(data)))]
	}, u.file.budget)
	f.isSplit = true
	for offset := range f.unitOffsets {
		if split := f.unitAt(offset); split != nil && split.splitID == u.splitID {
			// Whatever the linker relocates has stayed with the skeleton.
			split.skeleton, split.root.low = u, value{formAddr, u.address(u.root.low)}
			u.split = split
			return true
		}
	}
	return false
}

// assumeBases points a split unit past the headers of its tables, as it has no attributes for that.
func (u *unit) assumeBases() {
	if u.version >= 5 {
		lengthSize := 2*u.offsetSize - 4
		u.root.strOffsetsBase.n, u.root.rnglistsBase.n = lengthSize+4, lengthSize+8
	}
}

// packagedSections are the columns of a package's index that bear on names (DWARF 5,
// section 7.3.5.3). Before version 5, column 8 is of macros, and no unit has range lists.
var packagedSections = map[uint64]string{1: ".debug_info", 3: ".debug_abbrev", 6: ".debug_str_offsets", 8: ".debug_rnglists"}

// packagedParts finds the part of each section of a .dwp file that belongs to one
// unit. A .dwo file has no index, and its sections are taken whole.
func packagedParts(index []byte, id uint64) (parts map[string]span, ok bool) {
	if index == nil {
		return nil, true
	}
	c := decode.At(index, 0)
	version, columns, units, slots := c.Uint(4), c.Uint(4), c.Uint(4), c.Uint(4)
	const maxColumns = 16
	if version != 2 && version != 5 || columns > maxColumns {
		return nil, false
	}
	ids, rows, kinds := c.Bytes(8*slots), c.Bytes(4*slots), c.Bytes(4*columns)
	offsets, sizes := c.Bytes(4*columns*units), c.Bytes(4*columns*units)
	if c.Failed() {
		return nil, false
	}
	at := func(table []byte, i uint64) uint64 { return uint64(binary.LittleEndian.Uint32(table[4*i:])) }
	for probe := range slots {
		slot := (id + probe*(id>>32|1)) & (slots - 1)
		row := at(rows, slot)
		if row == 0 || row > units {
			break
		}
		if binary.LittleEndian.Uint64(ids[8*slot:]) == id {
			parts = map[string]span{}
			for column := range columns {
				cell := (row-1)*columns + column
				parts[packagedSections[at(kinds, column)]] = span{Start: at(offsets, cell), End: at(offsets, cell) + at(sizes, cell)}
			}
			return parts, true
		}
	}
	return nil, false
}
