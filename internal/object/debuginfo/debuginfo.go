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

	"github.com/jitbt/jitbt/internal/decode"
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
	listed, unlisted *decode.Index[uint64, uint64]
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

// Code is what the debug information says of one address.
type Code struct {
	// Calls are innermost first: any that were inlined, then the function that holds
	// them. They are nil if neither a function nor a line is known.
	Calls []Location
	// Folded means that other functions have the same code, so that the calls may be theirs.
	Folded bool
	// Unscoped means that the function's Name may lack its namespaces and classes.
	Unscoped bool
	// Assembly means that the source is not compiled, so nothing in it is inlined or folded.
	Assembly bool
	// InlinesUnknown means that the line may be that of a function which was inlined
	// here: the split unit that would say so was not found.
	InlinesUnknown bool
}

// The values of DW_AT_language that matter here.
const (
	languageC89      = 0x01
	languageC        = 0x02
	languageC99      = 0x0c
	languageC11      = 0x1d
	languageAssembly = 0x8001
)

// Locate returns the Calls of CodeAt.
func (info *Info) Locate(addr uint64) []Location { return info.CodeAt(addr).Calls }

// CodeAt describes a link-time address.
func (info *Info) CodeAt(addr uint64) (code Code) {
	offsets, count := info.unitsFor(addr)
	if count == 0 {
		return code
	}
	linked := info.file.unitAt(offsets[0])
	if linked == nil {
		return code
	}
	lines, u := linked.lineTable(), linked.described()
	calls := u.callsAt(addr)
	var at position
	at, code.Folded = lines.positionOf(addr, u, calls)
	code.Folded = code.Folded || count > 1 && calls != nil && info.hasOtherFunction(offsets[1], addr, u, calls[0])
	for _, c := range slices.Backward(calls) {
		location := lines.location(at)
		location.Name, location.LinkageName = u.namesOf(c)
		code.Calls = append(code.Calls, location)
		at = c.site
	}
	if info.Err() != nil {
		return Code{}
	}
	if calls == nil && at.line != 0 {
		code.Calls = []Location{lines.location(at)}
	}
	switch u.root.language.n {
	case languageAssembly:
		code.Assembly = true
	case languageC89, languageC, languageC99, languageC11:
	default:
		code.Unscoped = calls != nil && !u.outlined().hasTypes
	}
	// With -fsplit-dwarf-inlining, a skeleton lists the inlined calls itself.
	code.InlinesUnknown = u.isSkeleton() && u.outlined().functions.Len() == 0
	return code
}

func (info *Info) listedUnits() *decode.Index[uint64, uint64] {
	if info.listed == nil {
		info.listed = info.file.readAranges()
	}
	return info.listed
}

// unitsFor returns the offsets of the first two units that cover addr, and how many it found.
func (info *Info) unitsFor(addr uint64) (offsets [2]uint64, count int) {
	if offsets, count = firstUnits(info.listedUnits(), addr); count > 0 {
		return offsets, count
	}
	if info.unlisted == nil {
		info.unlisted = info.indexUnlisted()
	}
	return firstUnits(info.unlisted, addr)
}

func firstUnits(units *decode.Index[uint64, uint64], addr uint64) (offsets [2]uint64, count int) {
	for unit := range units.All(addr) {
		if count > 0 && unit.Value != offsets[0] {
			return [2]uint64{offsets[0], unit.Value}, 2
		}
		offsets[0], count = unit.Value, 1
	}
	return offsets, count
}

// indexUnlisted asks the units themselves, since clang writes no .debug_aranges
// and one program can mix compilers.
func (info *Info) indexUnlisted() *decode.Index[uint64, uint64] {
	listed := map[uint64]bool{}
	for _, item := range info.listed.Entries() {
		listed[item.Value] = true
	}
	units := new(decode.Index[uint64, uint64])
	for offset := range info.file.unitOffsets {
		if !listed[offset] {
			if u := info.file.unitAt(offset); u != nil {
				addLive(info.file, units, offset, u.ranges(&u.root)...)
			}
		}
	}
	return units
}

func (f *file) readAranges() *decode.Index[uint64, uint64] {
	units := new(decode.Index[uint64, uint64])
	for start := uint64(0); ; {
		set, offsetSize := f.record(".debug_aranges", start)
		if !set.More() {
			return units
		}
		end := set.Pos() + set.Left()
		set.Uint(2) // version
		offset, addrSize := set.Uint(offsetSize), set.Uint(1)
		if segmentSize := set.Uint(1); segmentSize == 0 && addrSize != 0 {
			set.Bytes(-(set.Pos() - start) % (2 * addrSize)) // pairs are aligned within the set
			for set.Left() >= 2*addrSize {
				low := set.Uint(addrSize)
				addLive(f, units, offset, span{Start: low, End: low + set.Uint(addrSize)})
			}
		}
		start = end
	}
}
