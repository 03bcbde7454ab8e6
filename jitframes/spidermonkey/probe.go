package spidermonkey

import (
	"cmp"
	"maps"
	"slices"
)

// firstChained is the first version whose frames are linked by frame pointers.
const firstChained = 104

// layoutFor returns the layout that one engine of a major version starts with,
// which is its own to change, or nil if its frames cannot be walked. A version
// with no table borrows that of the nearest one.
func layoutFor(major int) *layout {
	if table := cmp.Or(layouts[major], chainedLayouts[major]); table != nil {
		l := *table
		return &l
	}
	if major < firstChained {
		return nil
	}
	nearest := chainedLayouts[slices.MinFunc(slices.Sorted(maps.Keys(chainedLayouts)), func(a, b int) int {
		return distance(major, a) - distance(major, b)
	})]
	return &layout{frames: nearest.frames, code: nearest.code, ion: nearest.ion}
}

func distance(a, b int) int { return max(a-b, b-a) }
