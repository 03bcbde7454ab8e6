package main

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func draw[N ~uint32 | ~uint64](t *rapid.T, field *N, low, high N) {
	*field = N(rapid.Uint64Range(uint64(low), uint64(high)).Draw(t, "field"))
}

func isUniform(r region) bool { return r.guard.kind == guardUniform }

func overlap(a, b region) bool { return a.start < b.end && b.start < a.end }

func regionsAreDisjoint(t *rapid.T) {
	given := make([]region, rapid.IntRange(0, 8).Draw(t, "count"))
	for i := range given {
		r := &given[i]
		draw(t, &r.start, 0, 60)
		draw(t, &r.end, r.start+1, r.start+20)
		if rapid.Bool().Draw(t, "uniform") {
			r.guard.kind = guardUniform
		}
		if i > 0 {
			r.firstRow = given[i-1].firstRow + 1
		}
	}
	got := disjoint(slices.Clone(given))

	for i, r := range got {
		if r.start >= r.end || i > 0 && r.start < got[i-1].end {
			t.Fatalf("the loop cannot search %+v", got)
		}
		// Rows count from a region's start, so only a uniform one may be cut.
		if from := given[r.firstRow]; r != from && (!isUniform(from) || r.start < from.start || r.end > from.end) {
			t.Fatalf("%+v was made of %+v", r, from)
		}
	}
	for _, r := range given {
		if slices.ContainsFunc(given, func(o region) bool { return o != r && isUniform(o) == isUniform(r) && overlap(o, r) }) {
			continue
		}
		for addr := r.start; addr < r.end; addr++ {
			at := slices.IndexFunc(got, func(o region) bool { return overlap(o, region{start: addr, end: addr + 1}) })
			if at < 0 || !isUniform(r) && got[at] != r {
				t.Fatalf("%+v has no rival, but %d of it is lost from %+v", r, addr, got)
			}
		}
	}
}

func TestRegionsAreDisjoint(t *testing.T) { rapid.Check(t, regionsAreDisjoint) }
