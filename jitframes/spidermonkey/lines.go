package spidermonkey

import (
	"errors"
	"fmt"
	"sort"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	u32Size            = 4
	pairSize           = 2 * u32Size // the engine's indexes hold pairs of u32, sorted by the first
	bytecodeOffsetBits = 28          // of the second half of a Baseline return entry

	// The byte before a script's bytecode counts the u32 that lie between its notes and notesEnd.
	trailerCountShift, trailerCountMask = 4, 3
)

var errNotAtCall = errors.New("the engine keeps lines only for calls that can run script")

// A body is a script's bytecode and its lines.
type body struct {
	bytecode addr
	length   uint32
	lines    lineTable
}

func (b body) holds(pc addr) bool { return pc-b.bytecode < addr(b.length) }

func (v *view) bodyOf(s *script) (body, error) {
	return s.body.get(func() (body, error) {
		l := &v.layout.script
		r := v.mem.Reader()
		data := r.Word(r.Word(s.at+l.sharedData) + l.immutableData)
		b := body{bytecode: data + l.bytecode, length: r.U32(data + l.codeLength)}
		firstLine := r.U32(s.at + l.firstLine)
		trailer := u32Size * addr(r.U8(b.bytecode-1)>>trailerCountShift&trailerCountMask)
		notes := readTable(r, b.bytecode+addr(b.length), data+addr(r.U32(data+l.notesEnd))-trailer)
		if r.Err() != nil {
			return body{}, r.Err()
		}
		var err error
		if v.layout.borrowed {
			b.lines, err = v.probedLines(s, notes, int(firstLine), b.length)
		} else {
			b.lines, err = v.layout.notes.decode(notes, int(firstLine))
		}
		return b, err
	})
}

// lineAt turns a bytecode offset into a line.
func (v *view) lineAt(s *script, offset addr) (int, error) {
	b, err := v.bodyOf(s)
	if err != nil {
		return 0, err
	}
	if offset >= addr(b.length) {
		return 0, errors.New("the frame's place is outside its script's bytecode")
	}
	return b.lines.lineAt(uint32(offset)), nil
}

// interpreterOffset returns the bytecode offset of a Baseline Interpreter frame. The
// interpreter keeps its place in a register, and stores it only to make a call.
func (v *view) interpreterOffset(f frame, s *script, register addr) (addr, error) {
	b, err := v.bodyOf(s)
	if err != nil {
		return 0, err
	}
	l := &v.layout.baseline
	r := v.mem.Reader()
	if f.resume != 0 {
		register = r.Word(f.header - baselineFPGap - l.frameSize + l.interpreterPC)
	}
	return register - b.bytecode, r.Err()
}

// baselineOffset returns the bytecode offset of a frame of Baseline code.
func (v *view) baselineOffset(f frame, s *script) (addr, error) {
	entry, err := v.lookUp(s.baseline, v.layout.baseline.returns, f.resume-f.code.start)
	return addr(entry & (1<<bytecodeOffsetBits - 1)), err
}

// snapshotOf returns the snapshot of an Ion frame.
func (v *view) snapshotOf(f frame) (*snapshot, error) {
	known, ok := v.snapshots[f.resume]
	if !ok {
		known = new(lazy[*snapshot])
		v.snapshots[f.resume] = known
	}
	return known.get(func() (*snapshot, error) { return v.probeSnapshot(f) })
}

// readSnapshot goes from a frame's return address to a safepoint, from that to the
// point where the code may be invalidated, and from that to a snapshot.
func (v *view) readSnapshot(f frame) (*snapshot, error) {
	l, ion := &v.layout.ion, f.code.ionScript
	safepoint, err := v.lookUp(ion, l.safepointIndex, f.resume-f.code.start)
	if err != nil {
		return nil, err
	}
	r := v.mem.Reader()
	safepoints, snapshots, recovers := v.ionTable(r, ion, l.safepoints), v.ionTable(r, ion, l.snapshots), v.ionTable(r, ion, l.recovers)
	values := v.ionTable(r, ion, l.values)
	if r.Err() != nil {
		return nil, r.Err()
	}
	fields := compactAt(safepoints, uint64(safepoint))
	offset, err := v.lookUp(ion, l.osiIndex, addr(fields.unsigned()))
	spilled := fields.unsigned()
	if fields.err != nil || err != nil {
		return nil, fmt.Errorf("the safepoint at %v has no snapshot", f.resume)
	}
	s, err := v.layout.snapshot.decode(snapshots, recovers, offset)
	if err == nil {
		s.values, s.spilled = values, spilled
	}
	return s, err
}

// tableBounds returns where one of an object's trailing tables lies. field is the
// place of its offset, which the next table's follows.
func tableBounds(r *target.Reader, object, field addr) (start, end addr) {
	return object + addr(r.U32(object+field)), object + addr(r.U32(object+field+u32Size))
}

func (v *view) ionTable(r *target.Reader, ion, field addr) []byte {
	table, ok := v.tables[ion+field]
	if !ok {
		start, end := tableBounds(r, ion, field)
		if table = readTable(r, start, end); r.Err() == nil {
			v.tables[ion+field] = table
		}
	}
	return table
}

// lookUp finds a code offset in one of an object's indexes.
func (v *view) lookUp(object, field, key addr) (uint32, error) {
	r := v.mem.Reader()
	start, end := tableBounds(r, object, field)
	count := int((max(start, end) - start) / pairSize)
	i := sort.Search(count, func(i int) bool { return addr(r.U32(start+addr(i)*pairSize)) >= key })
	pair := start + addr(i)*pairSize
	if (i == count || addr(r.U32(pair)) != key) && r.Err() == nil {
		return 0, errNotAtCall
	}
	value := r.U32(pair + u32Size)
	return value, r.Err()
}
