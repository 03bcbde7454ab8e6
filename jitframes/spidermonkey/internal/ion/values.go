package ion

import (
	"math"
	"math/bits"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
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
	// isTemplate says that the constant stands in for the closure that an instruction would make.
	isTemplate  bool
	instruction int64
}

// placeOf decodes an entry of the value table.
func placeOf(values []byte, index uint32) (valuePlace, error) {
	r := compactAt(values, uint64(index)*valueAlignment)
	place := valuePlace{mode: r.U8() &^ modeSideEffect}
	switch mode := place.mode; {
	case mode == modeConstant, mode == modeRecovered:
		place.at = int64(r.unsigned())
	case mode == modeRecoveredOrDefault:
		// A closure that was never allocated has its template as the default.
		place = valuePlace{mode: modeConstant, isTemplate: true, instruction: int64(r.unsigned())}
		place.at = int64(r.unsigned())
	case mode == modeBoxedRegister, mode&^modeTypeMask == modeTypedRegister:
		place.at = int64(r.U8())
	case mode == modeBoxedStack, mode == modeFloatStack, mode&^modeTypeMask == modeTypedStack:
		place.at = r.signed()
	}
	return place, r.Err()
}

// The operands of a resume point. The arguments object is there only if the
// script can have one; "this", the formals and the locals follow.
const environmentOperand, argumentsOperand = 0, 2

// slots are the heap.Slots of a call in an Ion frame. Ion reuses the slots in which it was passed
// its formals, and the collector ignores them, so only a snapshot tells their values.
type slots struct {
	*Tier
	// frame has the call's own Callee and Argc. If it is inlined it has no Argv.
	frame    Frame
	snapshot *snapshot
	operands []uint32 // none without a snapshot
	// actuals are those of its caller's operands that an inlined call was passed.
	actuals []uint32
	// closure is where an inlined call's function is.
	closure valuePlace
}

// scope keeps the slots as they are now.
func (s slots) scope(at heap.Place) heap.Scope {
	return func() heap.Frame {
		return heap.Frame{Heap: s.Heap, Callee: s.frame.Callee, Slots: &s, Actuals: s.frame.Argc, At: at}
	}
}

func (s *slots) operand(i int) heap.Value {
	if i >= len(s.operands) {
		return heap.Unavailable
	}
	return s.value(s.operands[i])
}

// afterThis returns a formal or, past those, a local.
func (s *slots) afterThis(i int) heap.Value {
	if s.frame.Callee.Function == 0 {
		i-- // a top level has no "this"
	} else if s.Heap.HasArgumentsObject(s.frame.Callee) {
		i++
	}
	return s.operand(argumentsOperand + 1 + i)
}

// Passed finds the arguments beyond the formals where the caller put them.
func (s *slots) Passed(i int) heap.Value {
	switch isExtra := i >= s.frame.Callee.Formals; {
	case s.frame.Argv != 0 && (i == heap.ThisIndex || isExtra):
		return s.Heap.ValueAt(s.frame.Argv + addr(i*target.WordSize))
	case isExtra:
		return s.value(s.actuals[i])
	}
	return s.afterThis(i)
}

func (s *slots) Local(i int) heap.Value      { return s.afterThis(s.frame.Callee.Formals + i) }
func (s *slots) ArgumentsObject() heap.Value { return s.operand(argumentsOperand) }

func (s *slots) Environments() heap.Environments {
	all := heap.Environments{Innermost: heap.Unavailable}
	if !s.closure.isTemplate {
		all.Closure = s.frame.Callee.Function
	}
	if len(s.operands) == 0 {
		return all
	}
	index := s.operands[environmentOperand]
	if outer, ok := s.snapshot.closures[s.closure.instruction]; ok && s.closure.isTemplate && s.fieldsOf(index) == nil && s.value(index).Kind() != heap.TypeObject {
		index = outer
	}
	for range s.snapshot.objectStates {
		fields := s.fieldsOf(index)
		if len(fields) == 0 {
			break
		}
		all.Unallocated = append(all.Unallocated, func(slot int) heap.Value {
			if slot >= len(fields) {
				return heap.OptimizedOut
			}
			return s.value(fields[slot])
		})
		index = fields[0] // the enclosing one
	}
	// Code that never looks at its environment has undefined in its place.
	if all.Innermost = s.value(index); all.Innermost != heap.Unavailable && all.Innermost.Kind() != heap.TypeObject {
		all.Innermost = heap.OptimizedOut
	}
	return all
}

// fieldsOf returns the slots by which Ion has replaced an object, if it has.
func (s *slots) fieldsOf(index uint32) []uint32 {
	place, _ := placeOf(s.snapshot.values, index)
	for _, state := range slices.Backward(s.snapshot.objectStates) {
		if of, _ := placeOf(s.snapshot.values, state[0]); of == place && place.mode == modeRecovered {
			return state[1:]
		}
	}
	return nil
}

// value reads an entry of the value table.
func (s *slots) value(index uint32) heap.Value {
	l, script, base, r := &s.Layout.Ion, s.frame.Code.IonScript, s.frame.Base, s.Mem.Reader()
	place, err := placeOf(s.snapshot.values, index)
	if err != nil {
		return heap.Unavailable
	}
	var word addr
	switch mode := place.mode; {
	case mode == modeUndefined:
		return heap.Undefined
	case mode == modeNull:
		return heap.Null
	case mode == modeRecovered:
		return heap.OptimizedOut
	case mode == modeConstant:
		constants, _ := jitcode.Bounds(r, script, &l.Constants)
		word = r.Word(constants + addr(place.at)*target.WordSize)
	case mode == modeFloatStack:
		word = addr(math.Float64bits(float64(math.Float32frombits(r.U32(base - addr(place.at))))))
	case mode == modeBoxedStack, mode&^modeTypeMask == modeTypedStack:
		word = r.Word(base - addr(place.at))
	case (mode == modeBoxedRegister || mode&^modeTypeMask == modeTypedRegister) && s.snapshot.spilled>>place.at&1 != 0:
		// A call that keeps registers pushes them below the frame, highest first.
		pushes := bits.OnesCount32(s.snapshot.spilled >> place.at)
		word = r.Word(base - addr(r.U32(l.FrameSize.At(r, script))) - addr(pushes)*target.WordSize)
	default:
		return heap.Unavailable
	}
	if r.Err() != nil {
		return heap.Unavailable
	} else if place.mode < modeTypedRegister {
		return heap.Value(word)
	}
	return heap.Box(int(place.mode&modeTypeMask), word)
}
