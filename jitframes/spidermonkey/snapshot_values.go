package spidermonkey

import (
	"math"
	"math/bits"
	"slices"
)

// The modes of RValueAllocation in jit/Snapshots.h. The low bits of a typed one
// are the value's type.
const (
	modeConstant           = 0x00
	modeUndefined          = 0x01
	modeNull               = 0x02
	modeFloatStack         = 0x05
	modeBoxedRegister      = 0x06
	modeBoxedStack         = 0x07
	modeRecovered          = 0x0a
	modeRecoveredOrDefault = 0x0b
	modeTypedRegister      = 0x10
	modeTypedStack         = 0x20
	modeTypeMask           = 0x0f
	modeSideEffect         = 0x80
)

// A valuePlace says where an operand of a snapshot is.
type valuePlace struct {
	mode byte
	// at is an index of a constant or of a recover instruction, the number of a
	// register, or a distance below the frame's base.
	at int64
}

// placeOf decodes an entry of the value table.
func placeOf(values []byte, index uint32) (valuePlace, error) {
	r := compactAt(values, uint64(index)*valueAlignment)
	place := valuePlace{mode: r.byte() &^ modeSideEffect}
	switch mode := place.mode; {
	case mode == modeConstant, mode == modeRecovered:
		place.at = int64(r.unsigned())
	case mode == modeRecoveredOrDefault:
		// A closure that was never allocated has its template as the default.
		r.unsigned()
		place = valuePlace{modeConstant, int64(r.unsigned())}
	case mode == modeBoxedRegister, mode&^modeTypeMask == modeTypedRegister:
		place.at = int64(r.byte())
	case mode == modeBoxedStack, mode == modeFloatStack, mode&^modeTypeMask == modeTypedStack:
		place.at = r.signed()
	}
	return place, r.err
}

// An ionFrameState reads the operands of a frame's snapshot.
type ionFrameState struct {
	v     *view
	frame frame
	*snapshot
}

func (s *ionFrameState) placeOf(index uint32) (valuePlace, bool) {
	place, err := placeOf(s.values, index)
	return place, err == nil
}

func (s *ionFrameState) value(index uint32) boxed {
	place, ok := s.placeOf(index)
	if !ok {
		return unavailable
	}
	l, ion := &s.v.layout.ion, s.frame.code.ionScript
	r := s.v.mem.Reader()
	base := s.frame.header
	if s.v.layout.frames.chained {
		base -= wordSize
	}
	var word addr
	switch mode := place.mode; {
	case mode == modeUndefined:
		return undefinedValue
	case mode == modeNull:
		return nullValue
	case mode == modeRecovered:
		return optimizedOut
	case mode == modeConstant:
		constants, _ := tableBounds(r, ion, l.constants)
		word = r.Word(constants + addr(place.at)*wordSize)
	case mode == modeFloatStack:
		word = addr(math.Float64bits(float64(math.Float32frombits(r.U32(base - addr(place.at))))))
	case mode == modeBoxedStack, mode&^modeTypeMask == modeTypedStack:
		word = r.Word(base - addr(place.at))
	case (mode == modeBoxedRegister || mode&^modeTypeMask == modeTypedRegister) && s.spilled>>place.at&1 != 0:
		// A call that keeps registers pushes them below the frame, highest first.
		pushes := bits.OnesCount32(s.spilled >> place.at)
		word = r.Word(base - addr(r.U32(ion+l.frameSize)) - addr(pushes)*wordSize)
	default:
		return unavailable
	}
	switch kind := int(place.mode & modeTypeMask); {
	case r.Err() != nil:
		return unavailable
	case place.mode < modeTypedRegister:
		return boxed(word)
	case kind == typeDouble:
		return min(boxed(word), doubleTag<<addressBits) // any NaN stays one
	default:
		return box(kind, word)
	}
}

// unallocatedSlot reads a slot of an object that Ion has replaced by its fields.
func (s *ionFrameState) unallocatedSlot(object uint32, slot int) boxed {
	place, _ := s.placeOf(object)
	for _, state := range slices.Backward(s.objectStates) {
		if of, _ := s.placeOf(state[0]); of == place && place.mode == modeRecovered && 1+slot < len(state) {
			return s.value(state[1+slot])
		}
	}
	return optimizedOut
}
