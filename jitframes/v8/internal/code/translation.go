package code

import (
	"errors"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

// A translation is V8's rule for turning one optimised frame into the frames
// that the interpreter would have. It is a run of operations, each an opcode
// byte and varint operands: a beginning, then for each frame, outermost first,
// an operation for the frame and one for each of its values. To save space it
// may say "the next n are as in my basis", which is an earlier translation.

const maxOperands = 6

type operation struct {
	role     layout.OpRole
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
	decode.Cursor
	opcodes []layout.Opcode
}

func (r *opReader) next() (op operation, ok bool) {
	code := int(r.U8())
	if code >= len(r.opcodes) { // the short form of a match
		return operation{layout.OpMatchBasis, [maxOperands]uint32{uint32(code - len(r.opcodes))}}, !r.Failed()
	}
	op.role = r.opcodes[code].Role
	for i := range r.opcodes[code].Operands {
		op.operands[i] = uint32(r.ULEB())
	}
	return op, !r.Failed()
}

// expandTranslation returns the operations after the beginning at data[start],
// with matches replaced, and how many frames they should hold.
func expandTranslation(data []byte, start int, opcodes []layout.Opcode) (ops []operation, frames int, err error) {
	const basisDistance, frameCount = 0, 1 // operands of a beginning
	own := opReader{decode.At(data, uint64(start)), opcodes}
	begin, ok := own.next()
	distance := int(begin.operands[basisDistance])
	if !ok || begin.role != layout.OpBegin || distance > start {
		return nil, 0, errBadTranslation
	}
	basis := opReader{decode.At(data[:start], uint64(start-distance)), opcodes}
	basis.next()
	for own.More() {
		op, ok := own.next()
		switch {
		case !ok || len(ops) > maxOperations:
			return nil, 0, errBadTranslation
		case op.role == layout.OpBegin:
			return ops, begin.signed(frameCount), nil
		case op.role == layout.OpMatchBasis:
			for range op.operands[0] {
				same, ok := basis.next()
				if !ok || same.role == layout.OpBegin || same.role == layout.OpMatchBasis {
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
func decodeTranslation(data []byte, start int, opcodes []layout.Opcode) ([]translatedFrame, error) {
	ops, count, err := expandTranslation(data, start, opcodes)
	if err != nil {
		return nil, err
	}
	var frames []translatedFrame
	parts := 0 // of the last value, still to come
	for _, op := range ops {
		switch {
		case op.role.IsFrame() && parts == 0:
			frames = append(frames, translatedFrame{operation: op})
		case op.role.IsValue() && len(frames) > 0:
			if parts > 0 {
				parts--
			} else {
				last := &frames[len(frames)-1]
				last.values = append(last.values, op)
			}
			parts += op.parts()
		case op.role != layout.OpFeedback:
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
	case layout.OpCapturedObject:
		return o.signed(0)
	case layout.OpConcatenation:
		return 2
	}
	return 0
}
