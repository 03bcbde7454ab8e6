package descriptor

import (
	"cmp"
	"slices"
	"sort"

	"github.com/jitbt/jitbt/internal/target"
)

// A span is one range of code.
type span struct {
	start, end, row target.Addr
	// outer is the index of the last span before this one that ends later, or -1.
	outer int
}

// An index holds spans in the order of their starts.
type index []span

func newIndex(spans []span) index {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := range spans {
		outer := i - 1
		for outer >= 0 && spans[outer].end <= spans[i].end {
			outer = spans[outer].outer
		}
		spans[i].outer = outer
	}
	return spans
}

// find returns the last span that holds pc.
func (x index) find(pc target.Addr) (span, bool) {
	for i := sort.Search(len(x), func(i int) bool { return x[i].start > pc }) - 1; i >= 0; i = x[i].outer {
		if pc < x[i].end {
			return x[i], true
		}
	}
	return span{}, false
}
