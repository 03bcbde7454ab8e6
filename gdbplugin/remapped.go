package main

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// markRemappedCode finds code that a process mapped a second time, as V8 does its
// builtins. gcore leaves that out, and with it the permissions. It is a part of a
// longer mapping of the same file, and more than the one page that segments may share.
func markRemappedCode(files, segments []target.Mapping) {
	dumped := map[target.Addr]bool{}
	for _, segment := range segments {
		dumped[segment.Start] = true
	}
	var inFileOrder []*target.Mapping
	for i := range files {
		if files[i].Offset != 0 {
			inFileOrder = append(inFileOrder, &files[i])
		}
	}
	slices.SortFunc(inFileOrder, func(a, b *target.Mapping) int { return cmp.Compare(a.Offset, b.Offset) })
	reached := map[string]uint64{} // how far the mappings so far go in each file
	for _, m := range inFileOrder {
		size := uint64(m.End - m.Start)
		if size > target.PageSize && m.Offset+size < reached[m.Path] && !dumped[m.Start] {
			m.Executable = true
		}
		reached[m.Path] = max(reached[m.Path], m.Offset+size)
	}
}
