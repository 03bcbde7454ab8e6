package spidermonkey

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
)

const (
	// checkedSnapshots is how many snapshots in a row must decode. Each begins where
	// the last one ends, so a format that is off by a number soon fails.
	checkedSnapshots = 4

	settledRecovers = 15 // the arithmetic at the start of the list of recover instructions
	maxRecoverShift = 32

	debugTrackedWords = 5    // TRACK_SNAPSHOTS in jit/Snapshots.cpp
	debugSentinel     = 0x05 // -1, with which a debug build ends a snapshot

	fixedCount, slotCount = 12, 16 // u32, in ImmutableScriptData

	// A resume point starts with the environment and the return value. A function's
	// goes on with "this", after an arguments object if it has one.
	implicitOperands = 2
)

var (
	errSnapshotUnproven = errors.New("this build's Ion snapshots are not of any known format")
	errInlinedUnproven  = errors.New("this version's bytecode is not known, and no one function in the frame fits")
)

// probeSnapshot reads the snapshot of a frame in a format that checks out, and
// leaves that format in the layout.
func (v *view) probeSnapshot(f frame) (*snapshot, error) {
	l := v.layout
	if !l.borrowed && !l.doubted(snapshotPart) {
		return v.readSnapshot(f)
	}
	before := *l
	why := errSnapshotUnproven
	try := func(format snapshotLayout) *snapshot {
		for _, format.trackedWords = range []int{debugTrackedWords, 0} {
			l.snapshot = format
			s, err := v.readSnapshot(f)
			if err == nil && v.snapshotsFollow(f, s) {
				return s
			}
			if err != nil && (!l.borrowed || errors.Is(err, errNotAtCall)) {
				why = err
			}
		}
		return nil
	}
	candidates := l.neighbours
	if l.snapshot.recovers != nil {
		candidates = append([]*layout{&before}, candidates...)
	}
	for _, header := range candidates {
		l.ion, l.ion.method = header.ion, before.ion.method
		for _, table := range candidates {
			if s := try(table.snapshot); s != nil {
				l.prove(snapshotPart)
				return s, nil
			}
		}
		if s := agreedSnapshot(renumberings(l.neighbours), try); s != nil {
			l.snapshot = before.snapshot // the next frame may need another renumbering
			return s, nil
		}
	}
	l.ion, l.snapshot = before.ion, before.snapshot
	return nil, why
}

// renumberings returns the tables' formats as they would be with recover instructions
// added or removed after the first few. Those that rebuild objects and closures
// are by far the most common, and move together at the end of the list.
func renumberings(tables []*layout) []snapshotLayout {
	var formats []snapshotLayout
	for _, table := range tables {
		added, removed, ops := table.snapshot, table.snapshot, table.snapshot.recovers
		for shift := 1; shift <= maxRecoverShift && settledRecovers+shift < len(ops); shift++ {
			added.recovers = slices.Concat(ops[:settledRecovers], make([]recoverOp, shift), ops[settledRecovers:])
			removed.recovers = slices.Concat(ops[:settledRecovers], ops[settledRecovers+shift:])
			formats = append(formats, added, removed)
		}
	}
	return formats
}

// agreedSnapshot returns a snapshot if every format that can read it finds the same frames.
func agreedSnapshot(formats []snapshotLayout, try func(snapshotLayout) *snapshot) *snapshot {
	var agreed *snapshot
	for _, format := range formats {
		switch s := try(format); {
		case s == nil:
		case agreed == nil:
			agreed = s
		case !reflect.DeepEqual(s.points, agreed.points):
			return nil
		}
	}
	return agreed
}

// snapshotsFollow reports whether a snapshot and the next few agree with the
// script that the frame runs, or end exactly with their table.
func (v *view) snapshotsFollow(f frame, s *snapshot) bool {
	l, r := v.layout, v.mem.Reader()
	snapshots, recovers := v.ionTable(r, f.code.ionScript, l.ion.snapshots), v.ionTable(r, f.code.ionScript, l.ion.recovers)
	c, err := v.calleeAt(f.header)
	if err != nil || l.borrowed && !(v.mayCallAt(c.script, s.points[0].offset) && v.endsInnermost(s.points)) {
		return false
	}
	values := len(s.values) / valueAlignment
	strays := func(point resumePoint) bool {
		return slices.ContainsFunc(point.operands, func(index uint32) bool { return int(index) >= values })
	}
	for range checkedSnapshots {
		end := int(s.end)
		if l.snapshot.trackedWords > 0 {
			if end == len(snapshots) || snapshots[end] != debugSentinel {
				return false
			}
			end++
		}
		if slices.ContainsFunc(s.points, strays) || l.borrowed && !v.mayResume(c, s.points[0]) {
			return false
		}
		if end == len(snapshots) {
			break
		}
		if s, err = l.snapshot.decode(snapshots, recovers, uint32(end)); err != nil {
			return false
		}
	}
	return true
}

// endsInnermost reports whether the last resume point is not itself at an inlined
// call, as it would be if the points after it had been misread. The modes of
// inlined calls are the highest, from the one before funCallMode.
func (v *view) endsInnermost(points []resumePoint) bool {
	outer, mode := points[:len(points)-1], points[len(points)-1].mode
	return slices.ContainsFunc(v.layout.neighbours, func(l *layout) bool { return mode+1 < l.snapshot.funCallMode }) &&
		!slices.ContainsFunc(outer, func(p resumePoint) bool { return p.mode <= mode })
}

// mayResume reports whether a resume point fits a callee: it is within the
// bytecode, and has an operand for each formal and local, and for no more
// temporaries than the script ever has.
func (v *view) mayResume(c *callee, point resumePoint) bool {
	b, err := v.bodyOf(c.script)
	if err != nil {
		return false
	}
	r, data := v.mem.Reader(), b.bytecode-v.layout.script.bytecode
	least, most := int(r.U32(data+fixedCount)), int(r.U32(data+slotCount))
	if c.function != 0 {
		least, most = least+c.formals+1, most+c.formals+2
	}
	count := len(point.operands) - implicitOperands
	return point.offset < b.length && least <= count && count <= most
}

// mayCallAt reports whether a script's Baseline code, if it has any, makes a call
// at a bytecode offset.
func (v *view) mayCallAt(s *script, offset uint32) bool {
	if s.baseline == 0 {
		return true
	}
	r := v.mem.Reader()
	for pair := range slices.Chunk(v.ionTable(r, s.baseline, v.layout.baseline.returns), pairSize) {
		if len(pair) == pairSize && binary.LittleEndian.Uint32(pair[u32Size:])&(1<<bytecodeOffsetBits-1) == offset {
			return true
		}
	}
	return false
}

// probeInlined returns the call that Ion inlined at a resume point, when
// opcodes are not known. Each shape of call has its function in another operand;
// it is believed if just one of those is a function that fits the next point.
func (s *ionFrameState) probeInlined(args int, point, next resumePoint) (inlinedCall, error) {
	shapes := []callShape{plainCall, construct}
	// Versions add modes before those of inlined calls, of which an ordinary call's
	// is the first. So no version gives a later one a number this low.
	if slices.ContainsFunc(s.v.layout.neighbours, func(l *layout) bool { return point.mode >= l.snapshot.funCallMode }) {
		shapes = append(shapes, funCall, getter, setter)
	}
	var found inlinedCall
	for _, shape := range shapes {
		call, err := s.inlinedAs(shape, args, point)
		if err != nil || call.callee.script.jit == 0 || !s.v.mayResume(call.callee, next) {
			continue
		}
		if found.callee != nil && found.callee.script != call.callee.script {
			return inlinedCall{}, errInlinedUnproven
		}
		found = call
	}
	if found.callee == nil {
		return inlinedCall{}, errInlinedUnproven
	}
	return found, nil
}
