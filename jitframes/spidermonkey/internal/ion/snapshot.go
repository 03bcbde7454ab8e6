package ion

import (
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

const (
	bailoutKindBits = 6 // below the offset of the recover list, in a snapshot's first number
	resumePointOp   = 0
	objectStateOp   = "ObjectState"
	closureOps      = "Lambda" // how their names start
	valueAlignment  = 2        // the unit of an index into the value table
)

// resumePoint is one frame of a snapshot.
type resumePoint struct {
	offset   uint32 // in the bytecode
	mode     uint32
	operands []uint32 // indexes into the value table
}

// A snapshot is what is known of an Ion frame at one call.
type snapshot struct {
	points []resumePoint // outermost first
	// objectStates holds an object that was never allocated, and then its slots.
	objectStates [][]uint32
	// closures has the environment of each that was never allocated, by the index of its instruction.
	closures map[int64]uint32
	end      uint32 // the offset after its last operand

	values  []byte // the IonScript's value table
	spilled uint32 // the registers that the call has pushed
}

// readSnapshot goes from a frame's return address to a safepoint, from that to the
// point where the code may be invalidated, and from that to a snapshot.
func (t *Tier) readSnapshot(f *Frame) (*snapshot, error) {
	l, script, r := &t.Layout.Ion, f.Code.IonScript, t.Mem.Reader()
	safepoint, err := t.Code.LookUp(script, &l.SafepointIndex, f.Resume-f.Code.Start)
	if err != nil {
		return nil, err
	}
	fields := compactAt(t.Code.Table(r, script, &l.Safepoints), uint64(safepoint))
	offset, err := t.Code.LookUp(script, &l.OSIIndex, addr(fields.unsigned()))
	spilled := fields.unsigned()
	if fields.Failed() || err != nil {
		r.Failf("the safepoint at %v has no snapshot", f.Resume)
	}
	s := decodeSnapshot(r, &t.Layout.Snapshot, t.Code.Table(r, script, &l.Snapshots), t.Code.Table(r, script, &l.Recovers), offset)
	s.values, s.spilled = t.Code.Table(r, script, &l.Values), spilled
	return s, r.Err()
}

// decodeSnapshot reads the snapshot at offset, or fails r.
func decodeSnapshot(r *target.Reader, l *layout.Snapshot, snapshots, recovers []byte, offset uint32) *snapshot {
	operands := compactAt(snapshots, uint64(offset))
	list := compactAt(recovers, uint64(operands.unsigned()>>bailoutKindBits))
	for range l.TrackedWords.Get(r) {
		operands.unsigned()
	}
	s, modeBits := new(snapshot), l.ModeBits.Get(r)
	count := int64(list.unsigned() >> l.CountShift.Get(r))
	for i := int64(0); i < count && !list.Failed() && !operands.Failed() && r.Err() == nil; i++ {
		switch op := int(list.unsigned()); {
		case op == resumePointOp:
			where := list.unsigned()
			s.points = append(s.points, resumePoint{where >> modeBits, where & (1<<modeBits - 1), readOperands(&operands, uint64(list.unsigned()))})
		case op >= len(l.Recovers) || l.Recovers[op].Name == "":
			r.Failf("an Ion snapshot holds the unknown recover instruction %d", op)
		default:
			s.keep(i, l.Recovers[op].Name, readOperands(&operands, skip(l.Recovers[op], &list)))
		}
	}
	if s.end = uint32(operands.Pos()); list.Failed() || operands.Failed() {
		r.Fail(errCompact)
	} else if len(s.points) == 0 {
		r.Failf("an Ion snapshot holds no frame")
	}
	return s
}

// keep notes the inputs of an instruction, if they lead to variables.
func (s *snapshot) keep(index int64, op string, inputs []uint32) {
	switch {
	case len(inputs) == 0:
	case op == objectStateOp:
		s.objectStates = append(s.objectStates, inputs)
	case strings.HasPrefix(op, closureOps):
		if s.closures == nil {
			s.closures = map[int64]uint32{}
		}
		s.closures[index] = inputs[0]
	}
}

// skip reads past an instruction's payload and returns its operand count.
func skip(op layout.RecoverOp, list *compactReader) uint64 {
	operands := uint64(op.Operands)
	for _, field := range op.Payload {
		switch field {
		case 'b':
			list.U8()
		case 'u':
			list.unsigned()
		case 's':
			list.signed()
		case 'n':
			operands += uint64(list.unsigned())
		}
	}
	return operands
}

func readOperands(snapshot *compactReader, count uint64) []uint32 {
	if count > snapshot.Left() {
		snapshot.Fail(errCompact)
		return nil
	}
	operands := make([]uint32, count)
	for i := range operands {
		operands[i] = snapshot.unsigned()
	}
	return operands
}
