package debuginfo

import "math"

// A linker that folds identical functions into one leaves a sequence of lines for each
// of them at the same addresses. Nothing links a sequence to its function, so they are
// paired by where the function is declared.

// maxFolded bounds the sequences that are compared at one address.
const maxFolded = 1 << 12

// positionOf returns the line at addr of the innermost of calls, which are u's, or
// none if that cannot be told. folded means that other functions have the same code.
func (t *lineTable) positionOf(addr uint64, u *unit, calls []*call) (at position, folded bool) {
	count, agree := 0, true
	for s := range t.sequences.All(addr) {
		here := s.Value.rowAt(addr).position
		if count++; count > maxFolded {
			return position{}, true
		}
		at, agree = here, agree && (count == 1 || here == at)
	}
	switch {
	case agree:
		return at, count > 1
	case len(calls) == 0:
		return position{}, true
	}
	return t.nearestAfter(addr, u.declarationOf(calls[0].offset), u.declarationOf(calls[len(calls)-1].offset)), true
}

// nearestAfter picks, of the lines at addr, the first after the declaration of inner.
// One function can lie within another, so a sequence that opens where outer is declared wins.
func (t *lineTable) nearestAfter(addr uint64, outer, inner declaration) (best position) {
	outerFile, innerFile := outer.path(), inner.path()
	if innerFile == "" {
		return best
	}
	bestRank := uint64(math.MaxUint64)
	for s := range t.sequences.All(addr) {
		here := s.Value.rowAt(addr).position
		if here.line != 0 && (here.line < inner.at.line || t.paths.path(here.file) != innerFile) {
			continue
		}
		rank := uint64(here.line - inner.at.line)
		if s.Value.opening.line != outer.at.line || t.paths.path(s.Value.opening.file) != outerFile {
			rank += 1 << 32
		}
		if rank < bestRank {
			best, bestRank = here, rank
		}
	}
	return best
}

// path returns the file in which a function is declared, or "".
func (d declaration) path() string {
	if d.fileUnit == nil || d.at.line == 0 {
		return ""
	}
	u := d.fileUnit
	if u.skeleton != nil {
		u = u.skeleton
	}
	return u.lineTable().paths.path(d.at.file)
}

// hasOtherFunction reports whether the unit at an offset has a function at addr that is not u's own.
func (info *Info) hasOtherFunction(offset, addr uint64, u *unit, own *call) bool {
	name, linkageName := u.namesOf(own)
	// Most often it is the same inline function, of which the linker kept one copy. Such
	// a function has a linkage name, and is not worth reading a second unit for.
	if linkageName != "" {
		return false
	}
	other := info.file.unitAt(offset)
	if other == nil {
		return false
	}
	other = other.described()
	theirs, ok := other.outlined().functions.Find(addr)
	if !ok {
		return false
	}
	theirName, _ := other.namesOf(theirs.Value)
	return theirName != name
}
