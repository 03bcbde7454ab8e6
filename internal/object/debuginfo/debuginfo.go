// Package debuginfo finds the source lines and inlined calls at an address in
// little-endian DWARF 2 to 5, and the layout of C++ types by name.
//
// A backtrace touches a few units of thousands, so a unit is read only when an
// address or a reference leads to it. That is why just the constants come from
// debug/dwarf: it needs whole sections, parses every unit's abbreviations on
// opening, and allocates by counts that a damaged line table can set.
package debuginfo

import (
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
)

// Sections returns the uncompressed start of a section such as ".debug_info":
// at least size bytes, or all that there are. It is asked again and again, and
// what it has returned must stay valid.
type Sections func(name string, size int) []byte

// A Location is a place in one function. What is unknown is left zero.
type Location struct {
	// Name includes namespaces and classes only if there is no LinkageName.
	Name        string
	LinkageName string
	File        string
	Line        int
}

// Info is the debug information of one ELF file. It is not safe for concurrent use.
type Info struct {
	file *file

	// The offsets of units by address: those that .debug_aranges lists, and the rest.
	listed, unlisted *index[uint64]
}

// New reads nothing yet. The supplement is the file into which dwz moved shared
// entries, or nil.
func New(sections, supplement Sections) *Info {
	main := newFile(sections, new(limits.Budget))
	if supplement != nil {
		main.supplement = newFile(supplement, main.budget)
	}
	return &Info{file: main}
}

// Limit bounds the bytes that are kept of what is read.
func (info *Info) Limit(bytes int) { info.file.budget.Limit = bytes }

// Err says which limit was met. From then on nothing is located.
func (info *Info) Err() error { return info.file.budget.Err() }

// Locate returns the calls at a link-time address, innermost first: any that
// were inlined, then the function that holds them. It returns nil if it knows
// neither a function nor a line.
func (info *Info) Locate(addr uint64) []Location {
	u := info.unitFor(addr)
	if u == nil {
		return nil
	}
	lines := u.lineTable()
	at := lines.rowAt(addr).position
	var locations []Location
	for _, c := range slices.Backward(u.callsAt(addr)) {
		location := lines.location(at)
		location.Name, location.LinkageName = u.namesOf(c)
		locations = append(locations, location)
		at = c.site
	}
	if info.Err() != nil {
		return nil
	}
	if locations == nil && at.line != 0 {
		return []Location{lines.location(at)}
	}
	return locations
}

func (info *Info) listedUnits() *index[uint64] {
	if info.listed == nil {
		info.listed = readAranges(info.file.whole(".debug_aranges"), info.file.budget)
	}
	return info.listed
}

func (info *Info) unitFor(addr uint64) *unit {
	offset, ok := info.listedUnits().find(addr)
	if !ok {
		if info.unlisted == nil {
			info.unlisted = info.indexUnlisted()
		}
		if offset, ok = info.unlisted.find(addr); !ok {
			return nil
		}
	}
	return info.file.unitAt(offset)
}

// indexUnlisted asks the units themselves, since clang writes no .debug_aranges
// and one program can mix compilers.
func (info *Info) indexUnlisted() *index[uint64] {
	listed := map[uint64]bool{}
	for _, item := range info.listed.items {
		if !listed[item.value] && info.file.budget.Spend(mapCost) {
			listed[item.value] = true
		}
	}
	units := new(index[uint64])
	for offset := range info.file.unitOffsets {
		if !listed[offset] {
			if u := info.file.unitAt(offset); u != nil {
				units.add(info.file.budget, offset, u.ranges(&u.root)...)
			}
		}
	}
	return units
}

func readAranges(data []byte, budget *limits.Budget) *index[uint64] {
	units := new(index[uint64])
	for sets := (cursor{data: data}); sets.more(); {
		start := sets.pos
		set, offsetSize := sets.record()
		set.uint(2) // version
		offset, addrSize := set.uint(offsetSize), set.uint(1)
		if segmentSize := set.uint(1); segmentSize != 0 || addrSize == 0 {
			continue
		}
		set.bytes(-(set.pos - start) % (2 * addrSize)) // pairs are aligned within the set
		for set.more() {
			if low, size := set.uint(addrSize), set.uint(addrSize); !set.failed {
				units.add(budget, offset, span{low, low + size})
			}
		}
	}
	return units
}
