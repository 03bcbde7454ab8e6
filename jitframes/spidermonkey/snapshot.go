package spidermonkey

import (
	"errors"
	"fmt"
)

// A snapshot tells how to rebuild the interpreter's frames from an Ion frame. It
// points to a list of recover instructions, and then says where each operand of
// each instruction is. Resume points are the instructions that stand for frames,
// outermost first; the others redo work that Ion optimised away.
const (
	bailoutKindBits = 6 // below the offset of the recover list, in a snapshot's first number
	resumePointOp   = 0
	objectStateOp   = "ObjectState"
	valueAlignment  = 2 // the unit of an index into the value table
)

// snapshotLayout describes one version's snapshots.
type snapshotLayout struct {
	countShift  uint   // flag bits below the length of a recover list
	modeBits    uint   // bits of resume mode below a resume point's bytecode offset
	funCallMode uint32 // the mode of a call made through Function.prototype.call
	// accessorMode is that of a getter or setter. It spares the table of calls the
	// setters, whose numbers depend on how the engine was configured.
	accessorMode uint32
	trackedWords int // numbers that a debug build writes after a snapshot's first
	recovers     []recoverOp
	calls        map[byte]callShape
}

// recoverOp says how to step over a recover instruction.
type recoverOp struct {
	name     string
	operands uint32
	// payload has a letter for each field: b for a byte, u for a number, s for a
	// signed one and n for a number of further operands.
	payload string
}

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
	end          uint32 // the offset after its last operand

	values  []byte // the IonScript's value table
	spilled uint32 // the registers that the call has pushed
}

// decode reads the snapshot at offset.
func (l *snapshotLayout) decode(snapshots, recovers []byte, offset uint32) (*snapshot, error) {
	operands := compactAt(snapshots, uint64(offset))
	list := compactAt(recovers, uint64(operands.unsigned()>>bailoutKindBits))
	for range l.trackedWords {
		operands.unsigned()
	}
	s := new(snapshot)
	for count := list.unsigned() >> l.countShift; count > 0 && list.err == nil && operands.err == nil; count-- {
		op := list.unsigned()
		if op == resumePointOp {
			where := list.unsigned()
			s.points = append(s.points, resumePoint{
				offset:   where >> l.modeBits,
				mode:     where & (1<<l.modeBits - 1),
				operands: readOperands(&operands, uint64(list.unsigned())),
			})
			continue
		}
		if uint64(op) >= uint64(len(l.recovers)) || l.recovers[op].name == "" {
			return nil, fmt.Errorf("an Ion snapshot holds the unknown recover instruction %d", op)
		}
		inputs := readOperands(&operands, l.recovers[op].skip(&list))
		if list.err != nil {
			return nil, fmt.Errorf("recover instruction %s: %w", l.recovers[op].name, list.err)
		}
		if l.recovers[op].name == objectStateOp && len(inputs) > 0 {
			s.objectStates = append(s.objectStates, inputs)
		}
	}
	if list.err != nil || operands.err != nil {
		return nil, errCompact
	}
	if len(s.points) == 0 {
		return nil, errors.New("an Ion snapshot holds no frame")
	}
	s.end = uint32(len(snapshots) - len(operands.data))
	return s, nil
}

// skip reads past the instruction's payload and returns its operand count.
func (op recoverOp) skip(list *compactReader) uint64 {
	operands := uint64(op.operands)
	for _, field := range op.payload {
		switch field {
		case 'b':
			list.byte()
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
	if count > uint64(len(snapshot.data)) {
		snapshot.fail()
		return nil
	}
	operands := make([]uint32, count)
	for i := range operands {
		operands[i] = snapshot.unsigned()
	}
	return operands
}
