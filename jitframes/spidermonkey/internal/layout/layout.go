// Package layout holds all that differs between builds of SpiderMonkey. Each field has one
// row, which gives its value in every version that has a table, and its name in DWARF.
//
// A table is right for the release builds that it was made from. Debug builds move some
// fields, and a version with no table may move any. So such a part is used only once it agrees
// with the objects in the process. The package that reads the part checks it when a frame first
// needs it, in a bounded number of reads, and corrects the Layout as it finds offsets.
package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/target"
)

// Versions lists those that have a table, in the order of the values in a row.
var Versions = []int{78, 102, 115, 140, 153}

// firstChained is the first version whose frames are linked by frame pointers.
const firstChained = 103

// A Layout belongs to one engine. Its fields are byte offsets unless they say otherwise.
type Layout struct {
	fields.Set
	Frames      Frames
	Code        Code
	Function    Function
	Script      Script
	Text        Text
	Notes       Notes
	Baseline    Baseline
	Ion         Ion
	Snapshot    Snapshot
	Interp      Interp
	Values      Values
	Objects     Objects
	Collections Collections
	Scopes      Scopes
	Wasm        Wasm

	// Proven has the parts that were found to agree with the process.
	Proven struct{ JitScript, IonMethod, Source, Snapshot bool }
	// Borrowed says that the layout is another version's, so that even the meaning
	// of flags, notes and opcodes has to be checked, at each use, against Neighbours.
	Borrowed   bool
	Neighbours []*Layout
	// These are tried in turn where no table gives Interp or Wasm.
	InterpCandidates []*Interp
	WasmCandidates   []*Wasm

	table     int // the version whose table was used
	fromDWARF bool
	// lacking names what the DWARF should have had. The table stands in for it.
	lacking      []string
	lackingParts int
}

// Probed is the value for a field that was found in the process's objects.
func Probed(n target.Addr) fields.Field { return fields.Probe.Gives(int(n)) }

// For returns the layout of a major version without DWARF, or nil if its frames cannot be walked.
func For(major int) *Layout {
	next, hasTable := slices.BinarySearch(Versions, major)
	if hasTable {
		return build(major, nil, allParts)
	} else if major < firstChained {
		return nil
	}
	l := build(nearest(major, true), nil, 0)
	for _, version := range byDistance(major, Versions[next-1:min(next+1, len(Versions))]) {
		l.Neighbours = append(l.Neighbours, For(version))
	}
	newer := &For(153).Interp
	newer.Kind = fields.Field{} // one of several flags that share a word, and they move
	l.Borrowed, l.InterpCandidates, l.WasmCandidates = true, []*Interp{newer, &For(140).Interp}, wasmCandidates()
	l.doubtColumns(major)
	return l
}

// FromDWARF returns the layout that types give, over the nearest table. It is nil unless they describe frames.
func FromDWARF(major int, types *debuginfo.Types) *Layout {
	if types == nil || types.Enumerators(frameTypeEnum) == nil {
		return nil
	}
	chained := major >= firstChained
	if _, described := types.Size(frameHeaderClass); described {
		_, chained = types.Member(frameHeaderClass + ".callerFramePtr_")
	}
	table := nearest(major, chained)
	if table == major {
		return build(table, types, allParts)
	}
	l := build(table, types, allParts&^wasmParts)
	// Arguments do not depend on these.
	without := l.lackingParts & (objectsPart | collectionsPart)
	if table < firstInlineTable {
		without |= collectionsPart // nothing tells whether the table's form is still this version's
	}
	if without != 0 {
		l = build(table, types, allParts&^wasmParts&^without)
	}
	if lacking := l.lacking; slices.ContainsFunc(lacking, func(name string) bool { return !strings.HasPrefix(name, interpFrameClass) }) {
		// What can be checked against the process will be; values cannot.
		l = build(table, types, snapshotPart|interpPart)
		l.Borrowed, l.Neighbours, l.lacking = true, []*Layout{l}, lacking
	}
	l.WasmCandidates = wasmCandidates()
	l.doubtColumns(major)
	return l
}

// doubtColumns leaves columns out for the versions during which they came to be counted from one.
func (l *Layout) doubtColumns(major int) {
	const lastFromZero, firstFromOne = 115, 128
	if lastFromZero < major && major < firstFromOne {
		l.Script.FirstColumn = Field{}
	}
}

// nearest returns the nearest version that has a table, and frames of the same style.
func nearest(major int, chained bool) int {
	alike := slices.DeleteFunc(slices.Clone(Versions), func(version int) bool { return version >= firstChained != chained })
	return byDistance(major, alike)[0]
}

func byDistance(major int, versions []int) []int {
	return slices.SortedStableFunc(slices.Values(versions), func(a, b int) int { return cmp.Compare(max(a-major, major-a), max(b-major, major-b)) })
}

// Summary says in a few words where the layout came from.
func (l *Layout) Summary() string {
	switch {
	case l.lacking != nil:
		return fmt.Sprintf("from DWARF, and from the table of version %d for %s", l.table, strings.Join(l.lacking, ", "))
	case l.fromDWARF:
		return fmt.Sprintf("from DWARF, with the encodings of version %d", l.table)
	case l.Borrowed:
		return "probed, since neither a table nor DWARF describes this version"
	}
	return fmt.Sprintf("from the table of version %d", l.table)
}

// Limitation warns of what is borrowed from the table of another version, if anything is.
func (l *Layout) Limitation(version string) string {
	switch {
	case !l.Borrowed:
		return ""
	case l.fromDWARF:
		return fmt.Sprintf("this version has no table, and its DWARF lacks %s: these are taken to be as in version %d",
			strings.Join(l.lacking, ", "), l.table)
	}
	return fmt.Sprintf("there is no table for version %s, only for %v: its frames are walked, with names and lines where "+
		"probing proves them, but interpreted and inlined calls may be missing", version, Versions)
}
