package debuginfo

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/jitbt/jitbt/internal/limits"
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

func (x *index[T]) add(budget *limits.Budget, value T, spans ...span) {
	for _, s := range spans {
		if s.isLive() {
			x.items, x.sorted = limits.Append(budget, x.items, item[T]{span: s, value: value}), false
		}
	}
}

// find prefers the span that starts last, and then the one added last.
func (x *index[T]) find(addr uint64) (value T, ok bool) {
	for i := x.after(addr) - 1; i >= 0 && x.items[i].reach > addr; i-- {
		if x.items[i].contains(addr) {
			return x.items[i].value, true
		}
	}
	return value, false
}

// all yields the value of each span that contains addr, in find's order.
func (x *index[T]) all(addr uint64) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := x.after(addr) - 1; i >= 0 && x.items[i].reach > addr; i-- {
			if x.items[i].contains(addr) && !yield(x.items[i].value) {
				return
			}
		}
	}
}

// last returns the last item to start at or below addr, wherever it ends.
func (x *index[T]) last(addr uint64) (found item[T], ok bool) {
	if after := x.after(addr); after > 0 {
		return x.items[after-1], true
	}
	return found, false
}

// after counts the items that start at or below addr.
func (x *index[T]) after(addr uint64) int {
	if !x.sorted {
		x.sort()
	}
	return sort.Search(len(x.items), func(i int) bool { return x.items[i].low > addr })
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
