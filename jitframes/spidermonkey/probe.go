package spidermonkey

import (
	"cmp"
	"slices"
)

// A table is right for the release builds that it was made from. Debug builds
// move some fields, and a version with no table may move any. So each engine gets
// a copy of the nearest table, and a part of it is used only once it agrees with
// the objects in the process. That is checked when a frame first needs the part,
// in a bounded number of reads, and the copy is corrected as offsets are found.

// firstChained is the first version whose frames are linked by frame pointers.
const firstChained = 103

// maxFieldOffset bounds the search of an object for one of its fields.
const maxFieldOffset = 320

// A partSet names parts of a layout that are searched for.
type partSet uint8

const (
	jitScriptPart partSet = 1 << iota // baselineScript and ionScript
	ionMethodPart
	sourcePart // source, filename and display
	snapshotPart
)

// doubts says how far a layout is trusted. The zero value trusts all of it.
type doubts struct {
	unproven partSet
	// borrowed says that the layout is another version's, so that even the meaning
	// of flags, notes and opcodes has to be checked, at each use.
	borrowed bool
	// neighbours are the tables just before and after a version that has none.
	neighbours []*layout
}

func (d *doubts) doubted(part partSet) bool { return d.unproven&part != 0 }
func (d *doubts) prove(part partSet)        { d.unproven &^= part }

// layoutFor returns the layout that one engine of a major version starts with,
// which is its own to change, or nil if its frames cannot be walked.
func layoutFor(major int) *layout {
	if table := tableOf(major); table != nil {
		l := *table
		l.unproven = ^partSet(0)
		return &l
	}
	if major < firstChained {
		return nil
	}
	versions := slices.Clone(tabledVersions)
	next, _ := slices.BinarySearch(versions, major)
	around := versions[next-1 : min(next+1, len(versions))]
	slices.SortFunc(around, func(a, b int) int { return cmp.Compare(max(a-major, major-a), max(b-major, major-b)) })
	var neighbours []*layout
	for _, version := range around {
		neighbours = append(neighbours, tableOf(version))
	}
	near := neighbours[slices.IndexFunc(neighbours, func(l *layout) bool { return l.frames.chained })]
	return &layout{
		doubts: doubts{unproven: ^partSet(0), borrowed: true, neighbours: neighbours},
		frames: near.frames, code: near.code, function: near.function, script: near.script,
		text: near.text, notes: near.notes, baseline: near.baseline, ion: near.ion,
	}
}

// findField returns the offset of the first word of object that fits.
func (v *view) findField(object addr, fits func(value addr) bool) (addr, bool) {
	r := v.mem.Reader()
	for offset := addr(0); offset < maxFieldOffset && r.Err() == nil; offset += wordSize {
		if value := r.Word(object + offset); isPointer(value) && v.isMapped(value) && fits(value) {
			return offset, true
		}
	}
	return 0, false
}

// probeJitScript looks in a script's JitScript for the code that a frame runs. The
// fields for the two tiers are next to each other, so either gives both.
func (v *view) probeJitScript(s *script, code *block) bool {
	l := &v.layout.script
	offset, ok := v.findField(s.jit, func(compiled addr) bool {
		if code.class == ionCode {
			return compiled == code.ionScript
		}
		r := v.mem.Reader()
		return r.Word(compiled+v.layout.baseline.method) == code.object
	})
	if !ok {
		return false
	}
	if code.class == ionCode {
		offset -= wordSize
	}
	l.baselineScript, l.ionScript = offset, offset+wordSize
	for _, known := range v.scripts {
		// A script that cannot be read again is left without code.
		_ = v.readCompiled(known)
	}
	return true
}

// isIonScriptOf reports whether script is the IonScript that code belongs to.
func (v *view) isIonScriptOf(script addr, code *block) bool {
	l, r := v.layout, v.mem.Reader()
	if r.Word(script+l.ion.method) != code.object {
		if !l.doubted(ionMethodPart) {
			return false
		}
		offset, ok := v.findField(script, func(method addr) bool { return method == code.object })
		if !ok {
			return false
		}
		l.ion.method = offset
	}
	l.prove(ionMethodPart)
	return true
}
