package v8

import (
	"encoding/binary"
	"errors"
)

// A translation is V8's recipe for turning one optimised frame into the frames
// that the interpreter would have. It is a run of operations, each an opcode
// byte and varint operands: a beginning, then for each frame, outermost first,
// an operation for the frame and one for each of its values. To save space it
// may say "the next n are as in my basis", which is an earlier translation.

// An opRole is what an opcode means to us.
type opRole uint8

const (
	opBegin opRole = iota
	opMatchBasis
	opFeedback

	opScriptFrame    // bytecode offset, function's literal
	opBuiltinFrame   // an inlined builtin such as map: continuation, function's literal
	opWasmFrame      // offset in the body, function's literal
	opArgumentsFrame // the next frame's actual arguments, if they differ in number from its parameters
	opStubFrame

	opLiteral
	opTaggedSlot
	opInt32Slot
	opUint32Slot
	opBoolSlot
	opDoubleSlot
	opOptimizedOut
	opCapturedObject // was never allocated; so many values follow as its fields
	opConcatenation  // likewise, of the two strings that follow
	opOtherValue
)

func (r opRole) isFrame() bool { return opScriptFrame <= r && r <= opStubFrame }
func (r opRole) isValue() bool { return r >= opLiteral }

// An opcode is one row of a version's table, which is indexed by the opcode byte.
type opcode struct {
	role     opRole
	operands int
}

const maxOperands = 6

type operation struct {
	role     opRole
	operands [maxOperands]uint32
}

// signed decodes an operand that has its sign in bit 0.
func (o *operation) signed(i int) int {
	magnitude := int(o.operands[i] >> 1)
	if o.operands[i]&1 != 0 {
		return -magnitude
	}
	return magnitude
}

// A translatedFrame is a frame's operation and its values. The parts of a value are left out.
type translatedFrame struct {
	operation
	values []operation
}

var errBadTranslation = errors.New("the deoptimisation data make no sense")

// maxOperations bounds one translation, whatever its basis repeats.
const maxOperations = 1 << 16

// An opReader yields the operations of one translation as they are stored.
type opReader struct {
	rest    []byte
	opcodes []opcode
}

func (r *opReader) next() (op operation, ok bool) {
	if len(r.rest) == 0 {
		return op, false
	}
	code := int(r.rest[0])
	r.rest = r.rest[1:]
	if code >= len(r.opcodes) { // the short form of a match
		return operation{opMatchBasis, [maxOperands]uint32{uint32(code - len(r.opcodes))}}, true
	}
	op.role = r.opcodes[code].role
	for i := range r.opcodes[code].operands {
		value, size := binary.Uvarint(r.rest)
		if size <= 0 {
			return op, false
		}
		op.operands[i], r.rest = uint32(value), r.rest[size:]
	}
	return op, true
}

// expandTranslation returns the operations after the beginning at data[start],
// with matches replaced, and how many frames they should hold.
func expandTranslation(data []byte, start int, opcodes []opcode) (ops []operation, frames int, err error) {
	const basisDistance, frameCount = 0, 1 // operands of a beginning
	if start < 0 || start >= len(data) {
		return nil, 0, errBadTranslation
	}
	own, basis := opReader{data[start:], opcodes}, opReader{opcodes: opcodes}
	begin, ok := own.next()
	distance := int(begin.operands[basisDistance])
	if !ok || begin.role != opBegin || distance > start {
		return nil, 0, errBadTranslation
	}
	basis.rest = data[start-distance : start]
	basis.next()
	for len(own.rest) > 0 {
		op, ok := own.next()
		switch {
		case !ok || len(ops) > maxOperations:
			return nil, 0, errBadTranslation
		case op.role == opBegin:
			return ops, begin.signed(frameCount), nil
		case op.role == opMatchBasis:
			for range op.operands[0] {
				same, ok := basis.next()
				if !ok || same.role == opBegin || same.role == opMatchBasis {
					return nil, 0, errBadTranslation
				}
				ops = append(ops, same)
			}
		default:
			basis.next() // the two advance together
			ops = append(ops, op)
		}
	}
	return ops, begin.signed(frameCount), nil
}

// decodeTranslation returns the frames of the translation at data[start], outermost first.
func decodeTranslation(data []byte, start int, opcodes []opcode) ([]translatedFrame, error) {
	ops, count, err := expandTranslation(data, start, opcodes)
	if err != nil {
		return nil, err
	}
	var frames []translatedFrame
	parts := 0 // of the last value, still to come
	for _, op := range ops {
		switch {
		case op.role.isFrame() && parts == 0:
			frames = append(frames, translatedFrame{operation: op})
		case op.role.isValue() && len(frames) > 0:
			if parts > 0 {
				parts--
			} else {
				last := &frames[len(frames)-1]
				last.values = append(last.values, op)
			}
			parts += op.parts()
		case op.role != opFeedback:
			return nil, errBadTranslation
		}
	}
	if len(frames) != count || count == 0 || parts != 0 {
		return nil, errBadTranslation
	}
	return frames, nil
}

// parts is how many of the following values belong to this one.
func (o *operation) parts() int {
	switch o.role {
	case opCapturedObject:
		return o.signed(0)
	case opConcatenation:
		return 2
	}
	return 0
}
