package heap

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

const (
	hole = value.Text(value.Hole)
	// An array of doubles marks a hole, and undefined, with these NaNs.
	holeNaN, undefinedNaN = 0xfff7ffff_fff7ffff, 0xfff6ffff_fff6ffff

	// The elements of a sloppy function's arguments object start with these slots. Each of
	// the rest has the slot in the context of a formal that it stands for, or a hole.
	mappedContext, mappedStore, firstMapped = 0, 1, 2
)

// A store holds an object's properties whose keys are indexes.
type store struct {
	array, mapped           addr
	capacity                int
	isDictionary, isDoubles bool
	// sorted lists the entries of a dictionary by index.
	sorted func() ([]indexed, error)
}

type indexed struct {
	index int
	property
}

func (r Reader) elements(object addr) (s store) {
	h, l := r.heap, r.layout
	s.array = r.Field(object, l.Elements.Store)
	if h.Is(s.array, l.Class.MappedArguments) {
		s.mapped, s.array = s.array, r.Slot(s.array, r.Get(l.Array.Data), mappedStore)
	}
	s.capacity, s.isDoubles = r.Length(s.array), h.Is(s.array, l.Class.Doubles)
	if s.isDoubles || h.Is(s.array, l.Class.FixedArray) {
		return s
	}
	// The kinds of arguments and of boxed strings follow that of a dictionary, each fast and then slow.
	kind := int(r.U8(r.At(mapOf(r.Reader, object), l.Elements.Bits))) & r.Get(l.Elements.KindMask) >> (r.Get(l.Elements.KindShift) & shiftMask)
	if slow := kind - r.Get(l.Elements.DictionaryKind); slow != 0 && slow != 2 && slow != 4 {
		r.Failf("the elements of %v are of an unknown kind", object)
	}
	s.isDictionary = true
	s.sorted = sync.OnceValues(func() (entries []indexed, err error) {
		r := h.Reader()
		err = r.check(func() {
			for _, p := range r.dictionaryEntries(s.array, l.Elements.PrefixSize) {
				if !r.isHole(p.key) {
					entries = append(entries, indexed{r.index(p.key), p})
				}
			}
		})
		slices.SortFunc(entries, func(a, b indexed) int { return cmp.Compare(a.index, b.index) })
		return entries, err
	})
	return s
}

func (r Reader) isHole(tagged addr) bool {
	l := r.layout
	t := r.heap.TypeOf(tagged)
	return l.Class.Hole.Is(t) || l.Type.Oddball.Is(t) && l.Object.HoleKind.Is(r.Smi(r.Field(tagged, l.Oddball.Kind)))
}

func (r Reader) element(s store, index int) value.Value {
	if data := r.Get(r.layout.Array.Data); s.mapped != 0 && index < r.Length(s.mapped) {
		if slot := r.Slot(s.mapped, data, firstMapped+index); IsSmi(slot) {
			return r.variable(r.Element(r.Slot(s.mapped, data, mappedContext), r.Smi(slot)))
		}
	}
	if s.isDictionary {
		entries, err := s.sorted()
		r.Fail(err)
		if i, found := slices.BinarySearchFunc(entries, index, func(e indexed, index int) int { return cmp.Compare(e.index, index) }); found {
			return r.propertyValue(entries[i].property)
		}
		return hole
	}
	switch word := r.Element(s.array, index); {
	case s.isDoubles && word == holeNaN, !s.isDoubles && r.isHole(word):
		return hole
	case !s.isDoubles:
		return r.heap.Ref(word)
	case word == undefinedNaN:
		return value.Text(js.Undefined)
	default:
		return value.Text(js.Number(math.Float64frombits(uint64(word))))
	}
}

// presentElements yields those that are no holes.
func (r Reader) presentElements(s store) iter.Seq2[int, value.Value] {
	return func(yield func(int, value.Value) bool) {
		offer := func(index int) bool {
			v := r.element(s, index)
			return r.Err() == nil && (v == hole || yield(index, v))
		}
		// Formals that an arguments object stands for may be missing from its dictionary.
		dense := s.capacity
		if s.isDictionary {
			if dense = 0; s.mapped != 0 {
				dense = r.Length(s.mapped)
			}
		}
		if dense > value.MaxParts {
			r.Failf("it has over %d elements", value.MaxParts)
		}
		for index := range dense {
			if !offer(index) {
				return
			}
		}
		if s.isDictionary {
			entries, err := s.sorted()
			r.Fail(err)
			for _, e := range entries {
				if e.index >= dense && !offer(e.index) {
					return
				}
			}
		}
	}
}

// openElements lists only those that are there, if an array is sparse.
func (r Reader) openElements(object addr, length int, c *value.Contents) {
	h, s := r.heap, r.elements(object)
	if c.Length = length; !s.isDictionary && length > s.capacity {
		r.Failf("the array %v is longer than its store", object)
	}
	if s.isDictionary && r.Smi(r.Element(s.array, 0)) < length {
		c.Entries = func(yield func(key, v value.Value) bool) error {
			r := h.Reader()
			for index, v := range r.presentElements(s) {
				if !yield(js.Index(index), v) {
					break
				}
			}
			return r.Err()
		}
		return
	}
	c.Element = func(index int) value.Value {
		r := h.Reader()
		return r.orUnavailable(r.element(s, index))
	}
}

func (r Reader) orUnavailable(v value.Value) value.Value {
	if r.Err() != nil {
		return unavailable
	}
	return v
}
