package hotspot

import (
	"errors"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/bytecode"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/java"
)

const (
	unavailable  value.Text = value.Unavailable
	optimizedOut value.Text = value.OptimizedOut
)

var (
	errNoPosition = errors.New("the JVM has no record of where the method stands")
	errNoTypes    = errors.New("the class has no variable table, and the method's bytecode cannot be followed")
)

// A callScope is the unwind.LocalScope of a Java call.
type callScope struct {
	frame *frame
	scope
}

// position has the bci unknownBCI where that is not known.
func (s *callScope) position() position {
	return position{s.frame.runtime.variablesOf(s.method), s.bci, s.frame.interrupted}
}

func (s *callScope) Args() []value.Variable {
	r, at := s.frame.runtime, s.position()
	if at.err != nil {
		return nil
	}
	arguments := r.arguments.Get(r.mem, at, at.arguments)
	args := make([]value.Variable, 0, min(len(arguments), value.MaxArgs+2))
	if len(arguments) > 0 && arguments[0].name == "this" {
		args, arguments = append(args, value.Variable{Name: "this", Value: s.valueOf(at, arguments[0])}), arguments[1:]
	}
	return value.AppendArgs(args, len(arguments), func(i int) (string, value.Value) {
		return arguments[i].name, s.valueOf(at, arguments[i])
	})
}

func (s *callScope) Locals() (locals []value.Variable, err error) {
	in, at := s.frame.runtime.reader(), s.position()
	switch {
	case at.err != nil:
		return nil, at.err
	case at.native || at.slots == at.parameterSlots && at.bci == unknownBCI:
		return nil, nil
	case at.bci == unknownBCI:
		return nil, errNoPosition
	case at.code == nil && len(at.table) == 0:
		return nil, errNoTypes
	}
	for _, local := range at.locals(in) {
		locals = append(locals, value.Variable{Name: local.name, Value: s.valueOf(at, local)})
	}
	return locals, in.Err()
}

// valueOf reads a slot. Memory that is missing costs only that value.
func (s *callScope) valueOf(at position, v variable) (found value.Value) {
	if v.holds == 0 || !at.native && (at.bci == unknownBCI || v.slot+v.holds.Kind().Slots() > at.slots) {
		return unavailable
	}
	fault := s.frame.runtime.mem.Probe(func() {
		switch s.frame.kind {
		case interpretedFrame:
			found = s.interpretedValue(at, v)
		case compiledFrame:
			found = s.compiledValue(at, v)
		default:
			found = s.wrapperValue(at, v)
		}
	})
	// Native code may delete its reference to an argument, which leaves null in the frame.
	if fault != nil || at.native && found == java.Null {
		return unavailable
	}
	return found
}

// wordValue shows a whole word of the frame.
func (f *frame) wordValue(holds bytecode.Type, word addr) value.Value {
	if holds.Kind() != bytecode.Reference {
		return java.Primitive(byte(holds), uint64(word))
	}
	return f.runtime.values.Reference(func(h heap.Reader) addr {
		if f.chunk.At != 0 && hasNarrowReferences(h, f.chunk) {
			return h.Narrow(uint32(word))
		}
		if f.chunk.At == 0 && h.FramesLag() {
			if thread, found := f.runtime.javaThreads().Find(f.sp); found {
				return h.InFrame(word, thread.Value, f.sp)
			}
		}
		return h.Root(word)
	})
}

// interpretedValue counts down from the first argument. A long or a double is in the second of its slots.
func (s *callScope) interpretedValue(at position, v variable) value.Value {
	f := s.frame
	if !f.hasLocals {
		return unavailable
	}
	in, kind := f.runtime.mem.Reader(), v.holds.Kind()
	first := in.Word(f.fp.Add(f.runtime.conv.localsSlot))
	// From JDK 21 on it counts words from fp, as it always does in the heap.
	const maxWords = 1 << 17
	if first < maxWords {
		first = f.fp + first*wordSize
	}
	place := first - addr(v.slot+kind.Slots()-1)*wordSize
	word := in.Word(place)
	if in.Err() != nil || place < f.fp+recordSize || first-f.fp > maxWords*wordSize {
		return unavailable
	}
	// Deoptimisation leaves zero for what the compiled code had dropped, and no sign that it has been there.
	isZero := word == 0 || (kind == bytecode.Int || kind == bytecode.Float) && uint32(word) == 0
	if isZero && at.mayBeRebuilt && (at.code == nil || !at.code.IsLive(at.bci, v.slot)) {
		return optimizedOut
	}
	return f.wordValue(v.holds, word)
}
