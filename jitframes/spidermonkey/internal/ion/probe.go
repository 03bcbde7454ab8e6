package ion

import (
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

var errInlinedUnproven = errors.New("this version's bytecode is not known, and no one function in the frame fits")

// probeSnapshot reads the snapshot of a frame in a format that agrees with the process,
// and leaves that format in the layout.
func (t *Tier) probeSnapshot(f *Frame) (*snapshot, error) {
	l := t.Layout
	if !l.Borrowed && l.Proven.Snapshot {
		return t.readSnapshot(f)
	}
	before, why := &layout.Layout{Ion: l.Ion, Snapshot: l.Snapshot}, errors.New("this build's Ion snapshots are not of any known format")
	try := func(format layout.Snapshot) *snapshot {
		for _, tracked := range []addr{layout.DebugTrackedWords, 0} {
			l.Snapshot = format
			if !format.TrackedWords.Is(int(tracked)) {
				l.Snapshot.TrackedWords.Fill(layout.Probed(tracked))
			}
			s, err := t.readSnapshot(f)
			if err == nil && t.snapshotsFollow(f, s) {
				return s
			}
			if err != nil && (!l.Borrowed || errors.Is(err, jitcode.ErrNotAtCall)) {
				why = err
			}
		}
		return nil
	}
	candidates := l.Neighbours
	if l.Snapshot.Recovers != nil {
		candidates = append([]*layout.Layout{before}, candidates...)
	}
	for _, header := range candidates {
		l.Ion, l.Ion.Method = header.Ion, before.Ion.Method
		for _, table := range candidates {
			if s := try(table.Snapshot); s != nil {
				l.Proven.Snapshot = true
				return s, nil
			}
		}
		if s := agreedSnapshot(renumberings(l.Neighbours), try); s != nil {
			l.Snapshot = before.Snapshot // the next frame may need another renumbering
			return s, nil
		}
	}
	l.Ion, l.Snapshot = before.Ion, before.Snapshot
	return nil, why
}

// renumberings returns the tables' formats as they would be with recover instructions
// added or removed after the first few. Those that rebuild objects and closures
// are by far the most common, and move together at the end of the list.
func renumberings(tables []*layout.Layout) (formats []layout.Snapshot) {
	const settled, maxShift = 15, 32 // the list starts with arithmetic
	for _, table := range tables {
		added, removed, ops := table.Snapshot, table.Snapshot, table.Snapshot.Recovers
		for shift := 1; shift <= maxShift && settled+shift < len(ops); shift++ {
			added.Recovers = slices.Concat(ops[:settled], make([]layout.RecoverOp, shift), ops[settled:])
			removed.Recovers = slices.Concat(ops[:settled], ops[settled+shift:])
			formats = append(formats, added, removed)
		}
	}
	return formats
}

// agreedSnapshot returns a snapshot if every format that can read it finds the same frames.
func agreedSnapshot(formats []layout.Snapshot, try func(layout.Snapshot) *snapshot) (agreed *snapshot) {
	for _, format := range formats {
		if s := try(format); agreed == nil {
			agreed = s
		} else if s != nil && !reflect.DeepEqual(s.points, agreed.points) {
			return nil
		}
	}
	return agreed
}

// snapshotsFollow reports whether a snapshot and the next few agree with the script that the frame runs, or end
// exactly with their table. Each begins where the last one ends, so a format that is off by a number soon fails.
func (t *Tier) snapshotsFollow(f *Frame, s *snapshot) bool {
	const checked = 4
	const debugSentinel = 0x05 // -1, with which a debug build ends a snapshot
	l, r := t.Layout, t.Mem.Reader()
	snapshots, recovers := t.Code.Table(r, f.Code.IonScript, &l.Ion.Snapshots), t.Code.Table(r, f.Code.IonScript, &l.Ion.Recovers)
	baseline := f.Callee.Compiled(r, &l.Script.BaselineScript)
	if l.Borrowed && (baseline != 0 && !t.Code.BaselineCallsAt(baseline, s.points[0].offset) || !t.endsInnermost(s.points)) {
		return false
	}
	values := len(s.values) / valueAlignment
	strays := func(point resumePoint) bool {
		return slices.ContainsFunc(point.operands, func(index uint32) bool { return int(index) >= values })
	}
	for i := 0; i < checked && r.Err() == nil; i++ {
		end := int(s.end)
		if !l.Snapshot.TrackedWords.Is(0) {
			if end == len(snapshots) || snapshots[end] != debugSentinel {
				return false
			}
			end++
		}
		if slices.ContainsFunc(s.points, strays) || l.Borrowed && !t.mayResume(f.Callee, s.points[0]) {
			return false
		}
		if end == len(snapshots) {
			break
		}
		s = decodeSnapshot(r, &l.Snapshot, snapshots, recovers, uint32(end))
	}
	return r.Err() == nil
}

// funCallModes returns the lowest and the highest FunCallMode of the neighbouring versions. The modes of
// inlined calls are the highest: first an ordinary call's, and then that one. Versions add modes before them.
func (t *Tier) funCallModes() (lowest, highest uint32) {
	lowest = math.MaxUint32
	for _, l := range t.Layout.Neighbours {
		mode, _ := l.Snapshot.FunCallMode.Lookup() // a version without modes has only zero
		lowest, highest = min(lowest, uint32(mode)), max(highest, uint32(mode))
	}
	return lowest, highest
}

// endsInnermost reports whether the last resume point is not itself at an inlined
// call, as it would be if the points after it had been misread.
func (t *Tier) endsInnermost(points []resumePoint) bool {
	outer, mode := points[:len(points)-1], points[len(points)-1].mode
	_, highest := t.funCallModes()
	return mode+1 < highest && !slices.ContainsFunc(outer, func(p resumePoint) bool { return p.mode <= mode })
}

// mayResume reports whether a resume point fits a callee: it is within the bytecode, and has
// an operand for each formal and local, and for no more temporaries than the script ever has.
func (t *Tier) mayResume(c *heap.Callee, point resumePoint) bool {
	const fixedCount, slotCount = 12, 16 // u32, in ImmutableScriptData
	b, err := t.Heap.BodyOf(c.Script)
	r := t.Mem.Reader()
	least, most := int(r.U32(b.Data+fixedCount)), int(r.U32(b.Data+slotCount))
	if c.Function != 0 {
		least, most = least+c.Formals+1, most+c.Formals+2
	}
	count := len(point.operands) - argumentsOperand
	return err == nil && b.Contains(b.Start+addr(point.offset)) && least <= count && count <= most
}

// probeInlined returns the call that Ion inlined at a resume point, when
// opcodes are not known. Each shape of call has its function in another operand;
// it is believed if just one of those is a function that fits the next point.
func (s *slots) probeInlined(args int, point, next resumePoint) (found inlinedCall, err error) {
	shapes := []layout.CallShape{layout.PlainCall, layout.Construct}
	if lowest, _ := s.funCallModes(); point.mode >= lowest {
		shapes = append(shapes, layout.FunCall, layout.Getter, layout.Setter)
	}
	for _, shape := range shapes {
		call, err := s.inlinedAs(shape, args, point)
		if err != nil || call.callee.Jit == 0 || !s.mayResume(call.callee, next) {
			continue
		}
		if found.callee != nil && found.callee.Script != call.callee.Script {
			return inlinedCall{}, errInlinedUnproven
		}
		found = call
	}
	if found.callee == nil {
		return found, errInlinedUnproven
	}
	return found, nil
}
