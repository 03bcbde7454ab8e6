package debuginfo

import (
	"cmp"
	"slices"
	"sort"
)

// A span is the addresses from low up to, but without, high.
type span struct{ low, high uint64 }

func (s span) contains(addr uint64) bool { return s.low <= addr && addr < s.high }

// isLive is false for code that the linker discarded. It moves such code to
// address 0, or to the last addresses, where the span wraps around.
func (s span) isLive() bool { return 0 < s.low && s.low < s.high }

// An index finds values by address. Its spans may overlap.
type index[T any] struct {
	items  []item[T]
	sorted bool
}

type item[T any] struct {
	span
	reach uint64 // the highest end of this span and those before it
	value T
}

func (x *index[T]) add(value T, spans ...span) {
	for _, s := range spans {
		if s.isLive() {
			x.items, x.sorted = append(x.items, item[T]{span: s, value: value}), false
		}
	}
}

// find prefers the span that starts last, and then the one added last.
func (x *index[T]) find(addr uint64) (value T, ok bool) {
	if !x.sorted {
		x.sort()
	}
	after := sort.Search(len(x.items), func(i int) bool { return x.items[i].low > addr })
	for i := after - 1; i >= 0 && x.items[i].reach > addr; i-- {
		if x.items[i].contains(addr) {
			return x.items[i].value, true
		}
	}
	return value, false
}

func (x *index[T]) sort() {
	slices.SortStableFunc(x.items, func(a, b item[T]) int { return cmp.Compare(a.low, b.low) })
	var reach uint64
	for i := range x.items {
		reach = max(reach, x.items[i].high)
		x.items[i].reach = reach
	}
	x.sorted = true
}
