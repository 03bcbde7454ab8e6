package elfmatch

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	// maxPieces is the most mappings that are searched for a module's program headers.
	maxPieces = 64
	// A moved start is looked for in so many mappings below so many of each file's.
	maxMovedPieces, maxTries = 8, 4
)

// AddressOf returns where a module has a byte of its file, given the mappings from the
// module's first on. It finds the program headers, without which nothing else says so.
func AddressOf(offset uint64, mappings []target.Mapping) target.Addr {
	first := mappings[0]
	for _, m := range mappings[:min(len(mappings), maxPieces)] {
		if m.Path == first.Path && offset-m.Offset < uint64(m.End-m.Start) {
			return m.Start + target.Addr(offset-m.Offset)
		}
	}
	return first.Start + target.Addr(offset)
}

// MovedStarts finds the modules whose first segment, with the headers, was copied to anonymous
// memory such as huge pages. For each it returns the mapping that the file had there.
func MovedStarts(mappings []target.Mapping, held func(target.Addr, int) []byte) (starts []target.Mapping) {
	hasStart, tries := map[string]bool{}, map[string]int{}
	for _, m := range mappings {
		if m.Path != "" && m.Offset == 0 {
			hasStart[m.Path] = true
		}
	}
	for i, m := range mappings {
		if i == 0 || m.Path == "" || m.Path == target.VDSO || mappings[i-1].Path != "" || tries[m.Path] == maxTries {
			continue
		}
		// In a small file, the data starts in the first page too.
		if !hasStart[m.Path] || m.Offset == 0 && mappings[i-1].Executable {
			tries[m.Path]++
			if start, ok := movedStart(mappings, i, held); ok {
				starts, tries[m.Path] = append(starts, start), maxTries
			}
		}
	}
	return starts
}

// movedStart looks below mappings[i] for the start of its module.
func movedStart(mappings []target.Mapping, i int, held func(target.Addr, int) []byte) (target.Mapping, bool) {
	left := mappings[i]
	for j := i - 1; j >= max(0, i-maxMovedPieces) && mappings[j].Path == ""; j-- {
		// The kernel may have merged the copy with the memory below it.
		for _, start := range []target.Addr{mappings[j].Start, left.Start - target.Addr(left.Offset)} {
			if mappings[j].Contains(start) && start%target.PageSize == 0 && !mappings[j].Reserved {
				if end, ok := firstSegmentEnd(held(start, target.PageSize), start, left); ok {
					moved := target.Mapping{Start: start, End: min(end, mappings[j].End), Path: left.Path, Executable: mappings[j].Executable}
					return moved, true
				}
			}
		}
	}
	return target.Mapping{}, false
}

// firstSegmentEnd reports whether page starts an ELF file which, if loaded at start, has the mapping left.
func firstSegmentEnd(page []byte, start target.Addr, left target.Mapping) (target.Addr, bool) {
	h, err := ReadHeader(func(offset uint64, _ int) ([]byte, error) { return page[min(offset, uint64(len(page))):], nil })
	if err != nil {
		return 0, false
	}
	for _, load := range h.Loads {
		pages := target.SegmentMapping("", h.Bias(start)+target.Addr(load.Vaddr), load.Off, load.Filesz)
		if pages.Contains(left.Start) && pages.Offset+uint64(left.Start-pages.Start) == left.Offset {
			end := target.SegmentMapping("", start, 0, h.Loads[0].Off+h.Loads[0].Filesz).End
			return end, end > start
		}
	}
	return 0, false
}

// StrayBuildID finds the build id in the first page of a file whose program headers
// are missing. BOLT moves those behind the code, and leaves the note where it was.
func StrayBuildID(page []byte) []byte {
	const sizes = 8 // of the owner and of the data, which come before the type
	if i := bytes.Index(page, []byte("\x03\x00\x00\x00GNU\x00")); i >= sizes && IsELF(page) {
		return BuildID(page[i-sizes:], 4)
	}
	return nil
}
