package hotspot

import (
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/bytecode"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/frameinfo"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

// A valueList is what a compiler has recorded for the slots of one scope.
type valueList struct {
	values []frameinfo.Value
	err    error
}

func (r *runtime) valuesAt(at addr, slots int) valueList {
	return r.valueLists.Get(r.mem, at, func() valueList {
		in := r.reader()
		return valueList{frameinfo.ReadFormat(in.Reader).Values(in.Reader, at, slots), in.Err()}
	})
}

// fits reports whether a value that is kept in this form can be of a kind.
func fits(form frameinfo.Form, kind bytecode.Kind) bool {
	switch kind {
	case bytecode.Reference:
		return form == frameinfo.Reference || form == frameinfo.NarrowReference
	case bytecode.Long, bytecode.Double:
		return form == frameinfo.Wide
	}
	return form == frameinfo.Int
}

func (s *callScope) compiledValue(at position, v variable) value.Value {
	f, r, kind := s.frame, s.frame.runtime, v.holds.Kind()
	if f.interrupted || !s.isRecorded {
		return unavailable
	}
	if s.values == 0 {
		return optimizedOut
	}
	list, index := r.valuesAt(s.values, at.slots), v.slot+kind.Slots()-1
	if list.err != nil {
		return unavailable
	}
	if index >= len(list.values) {
		return optimizedOut
	}
	kept, in := list.values[index], r.reader()
	switch {
	case kept.Form == frameinfo.Dead, kept.Form == frameinfo.Dissolved:
		return optimizedOut
	case !fits(kept.Form, kind):
		return unavailable
	case kept.Place == frameinfo.Constant && kind == bytecode.Reference:
		return r.values.Reference(func(h heap.Reader) addr { return constantOf(h, f.blob, kept.Number) })
	}
	word := addr(kept.Number)
	switch size := wordSize; kept.Place {
	case frameinfo.Stack:
		if kept.Form == frameinfo.Int || kept.Form == frameinfo.NarrowReference {
			size = heap.IntSize
		}
		word = addr(in.Uint(f.sp+word, size))
	case frameinfo.Register:
		word = f.register(in, kept.Number)
	}
	switch {
	case in.Err() != nil:
		return unavailable
	case kept.Form == frameinfo.NarrowReference:
		return r.values.Reference(func(h heap.Reader) addr { return h.Narrow(uint32(word)) })
	}
	return f.wordValue(v.holds, word)
}

// constantOf reads one of the references that a compiled method keeps after its code. They count from one.
func constantOf(h heap.Reader, b *blob, index uint64) addr {
	if index == 0 {
		return 0
	}
	first := b.code.End
	if h.Has("nmethod::_oops_offset") {
		first = b.addr.Add(h.Int(b.addr, "nmethod::_oops_offset"))
	}
	object := h.Root(h.Word(first + addr(index-1)*wordSize))
	if object == 0 {
		h.Failf("the code at %v has lost a constant", b.code.Start)
	}
	return object
}

// register reads one by the JVM's number. Java code preserves only fp, but a stub that leads into the JVM may save them all.
func (f *frame) register(in reader, number uint64) addr {
	r := f.runtime
	if stub := f.callee; stub != nil {
		places := r.oopMapFrom(in, stub.blob, stub.pc)
		if offset, saved := places.Saved[number]; saved && places.pc == stub.pc {
			return in.Word(stub.sp + offset)
		}
	}
	if number != r.conv.fpNumber || !f.knowsFP {
		in.Failf("the register is not saved")
	}
	return f.savedFP
}

type oopMap struct {
	frameinfo.OopMap
	pc  addr
	err error
}

// oopMapFrom returns the first of a blob's maps at or above a pc.
func (r *runtime) oopMapFrom(in reader, b *blob, pc addr) oopMap {
	found := r.oopMaps.Get(r.mem, pc, func() (m oopMap) {
		in := r.reader()
		pairs := in.oopMapPairs(b)
		var pair addr
		if pair, m.pc = in.search(b, pairs, in.SizeOf("ImmutableOopMapPair"), "ImmutableOopMapPair::_pc_offset", pc); pair != 0 {
			m.OopMap = frameinfo.ReadOopMap(in.Reader, pairs.End.Add(in.Int(pair, "ImmutableOopMapPair::_oopmap_offset")))
		}
		m.err = in.Err()
		return m
	})
	in.Fail(found.err)
	return found
}

// wrapperValue is for the wrapper of a native method, which keeps only references, so that C can be given their addresses.
// Its map has those that came in registers, then the class of a static method, and then those in its caller's frame.
func (s *callScope) wrapperValue(at position, v variable) value.Value {
	f, r := s.frame, s.frame.runtime
	if v.holds.Kind() != bytecode.Reference {
		return optimizedOut
	}
	in := r.reader()
	places := r.oopMapFrom(in, f.blob, f.blob.code.Start)
	// The code of continuations is made by hand.
	if in.Err() != nil || f.interrupted || f.pc < places.pc || strings.HasPrefix(r.methodAt(s.method).name, continuationMethods) {
		return unavailable
	}
	var slots []int
	const class = -1
	integers, wantsClass := 0, len(at.parameters) == 0 || at.parameters[0].name != "this"
	for _, parameter := range at.parameters {
		kind := parameter.holds.Kind()
		if kind != bytecode.Float && kind != bytecode.Double {
			integers++
		}
		if integers > r.conv.argumentRegisters && wantsClass {
			slots, wantsClass = append(slots, class), false
		}
		if kind == bytecode.Reference {
			slots = append(slots, parameter.slot)
		}
	}
	if wantsClass {
		slots = append(slots, class)
	}
	if len(slots) != len(places.References) {
		return unavailable
	}
	word := in.Word(f.sp + places.References[slices.Index(slots, v.slot)])
	if in.Err() != nil {
		return unavailable
	}
	return f.wordValue(v.holds, word)
}
