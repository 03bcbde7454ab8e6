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
	valueAlignment  = 2 // the unit of an index into the value table
)

// snapshotLayout describes one version's snapshots.
type snapshotLayout struct {
	countShift  uint   // flag bits below the length of a recover list
	modeBits    uint   // bits of resume mode below a resume point's bytecode offset
	funCallMode uint32 // the mode of a call made through Function.prototype.call
	recovers    []recoverOp
	calls       map[byte]callShape
}

// recoverOp says how to step over a recover instruction.
type recoverOp struct {
	name     string
	operands uint32
	// payload has a letter for each field: b for a byte, u for a number and n for
	// a number of further operands.
	payload string
}

// resumePoint is one frame of a snapshot.
type resumePoint struct {
	offset   uint32 // in the bytecode
	funCall  bool
	operands []uint32 // indexes into the value table
}

// decode returns the frames of the snapshot at offset, outermost first.
func (l *snapshotLayout) decode(snapshots, recovers []byte, offset uint32) ([]resumePoint, error) {
	snapshot := compactAt(snapshots, uint64(offset))
	list := compactAt(recovers, uint64(snapshot.unsigned()>>bailoutKindBits))
	var points []resumePoint
	for count := list.unsigned() >> l.countShift; count > 0 && list.err == nil && snapshot.err == nil; count-- {
		op := list.unsigned()
		if op == resumePointOp {
			where := list.unsigned()
			points = append(points, resumePoint{
				offset:   where >> l.modeBits,
				funCall:  l.modeBits > 0 && where&(1<<l.modeBits-1) == l.funCallMode,
				operands: readOperands(&snapshot, uint64(list.unsigned())),
			})
			continue
		}
		if uint64(op) >= uint64(len(l.recovers)) {
			return nil, fmt.Errorf("an Ion snapshot holds the unknown recover instruction %d", op)
		}
		readOperands(&snapshot, l.recovers[op].skip(&list))
		if list.err != nil {
			return nil, fmt.Errorf("recover instruction %s: %w", l.recovers[op].name, list.err)
		}
	}
	if list.err != nil || snapshot.err != nil {
		return nil, errCompact
	}
	if len(points) == 0 {
		return nil, errors.New("an Ion snapshot holds no frame")
	}
	return points, nil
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

// The modes of RValueAllocation in jit/Snapshots.h that can hold a callee.
const (
	modeConstant           = 0x00
	modeBoxedStack         = 0x07
	modeRecoveredOrDefault = 0x0b
	modeTypedStack         = 0x20
	modeTypeMask           = 0x0f
	modeSideEffect         = 0x80
)

// A valuePlace says where an operand of a snapshot is.
type valuePlace struct {
	kind placeKind
	at   int64
}

type placeKind uint8

const (
	elsewhere   placeKind = iota // in a register, or to be computed
	inConstants                  // at is an index into the IonScript's constants
	inFrame                      // at is a distance below the frame's header
)

// placeOf decodes an entry of the value table.
func placeOf(values []byte, index uint32) (valuePlace, error) {
	r := compactAt(values, uint64(index)*valueAlignment)
	var place valuePlace
	switch mode := r.byte() &^ modeSideEffect; {
	case mode == modeConstant:
		place = valuePlace{inConstants, int64(r.unsigned())}
	case mode == modeRecoveredOrDefault:
		// A closure that was never allocated has its template as the default.
		r.unsigned()
		place = valuePlace{inConstants, int64(r.unsigned())}
	case mode == modeBoxedStack, mode&^modeTypeMask == modeTypedStack:
		place = valuePlace{inFrame, r.signed()}
	}
	return place, r.err
}
