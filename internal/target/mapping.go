package target

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// A Mapping is a run of pages with one origin.
type Mapping struct {
	Start, End Addr
	Offset     uint64 // of Start within the file
	Path       string // empty for anonymous memory; VDSO for the kernel's image
	Executable bool
	// Inaccessible marks memory that a running process may not read, write or execute.
	Inaccessible bool
	// Reserved marks addresses that a core's process had set aside, but could not use.
	Reserved bool
	// Presumed means that the target does not say what is here: perhaps nothing, perhaps code.
	Presumed bool
	// NotInCore marks the code of an ELF file that a core does not name, and that was not found.
	NotInCore bool
}

// VDSO is the Path of the ELF image that the kernel maps into every process.
const VDSO = "[vdso]"

// Contains reports whether addr lies in m.
func (m Mapping) Contains(addr Addr) bool { return m.Start <= addr && addr < m.End }

// NamesPE reports whether m's file is named as a .NET assembly is. A kernel's core has no page that would show it.
func (m Mapping) NamesPE() bool {
	return strings.HasSuffix(m.Path, ".dll") || strings.HasSuffix(m.Path, ".exe")
}

// ParseMapping makes a Mapping from the columns that the kernel and gdb print.
func ParseMapping(start, end, offset, permissions, name string) Mapping {
	hex := func(digits string) uint64 {
		value, _ := strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64)
		return value
	}
	return Mapping{
		Start: Addr(hex(start)), End: Addr(hex(end)), Offset: hex(offset),
		Path: FilePath(strings.TrimSpace(name)), Executable: strings.Contains(permissions, "x"),
		Inaccessible: strings.HasPrefix(permissions, "---"),
	}
}

// SegmentMapping returns the pages that hold size bytes of a file, loaded at addr.
func SegmentMapping(path string, addr Addr, offset, size uint64) Mapping {
	const pageMask = PageSize - 1
	return Mapping{Start: addr &^ pageMask, End: (addr + Addr(size) + pageMask) &^ pageMask, Offset: offset &^ pageMask, Path: path}
}

// FilePath turns the kernel's name for a mapping into a Mapping's Path.
func FilePath(name string) string {
	// A core may have relative paths. What is no file reads "[heap]", "anon_inode:[...]" or the like.
	head, _, _ := strings.Cut(name, "/")
	if name != VDSO && strings.ContainsAny(head, "[:") || name == "/anon_hugepage (deleted)" {
		return ""
	}
	// The kernel escapes a newline and nothing else, and gcore copies that.
	return strings.ReplaceAll(strings.TrimSuffix(name, " (deleted)"), `\012`, "\n")
}

// CoreMappings joins a core's two accounts of the address space. files lacks
// permissions and anonymous memory; segments lacks names, and may lack what
// was not dumped. vdso is the address of the kernel's image.
func CoreMappings(files, segments []Mapping, vdso Addr) []Mapping {
	byStart := func(a, b Mapping) int { return cmp.Compare(a.Start, b.Start) }
	mappings := slices.SortedFunc(slices.Values(files), byStart)
	for _, segment := range segments {
		i := sort.Search(len(files), func(i int) bool { return mappings[i].End > segment.Start })
		if i < len(files) && mappings[i].Contains(segment.Start) {
			mappings[i].Executable = mappings[i].Executable || segment.Executable
			continue
		}
		if segment.Start == vdso {
			segment.Path = VDSO
		}
		mappings = append(mappings, segment)
	}
	slices.SortFunc(mappings, byStart)
	return mappings
}

// Without a list, mappings are presumed to lie between these.
const lowestMapping, highestMapping = 1 << 16, 1 << 48

// PresumedAround returns the known mappings, and between them memory that may be anything.
func PresumedAround(known []Mapping) []Mapping {
	slices.SortFunc(known, func(a, b Mapping) int { return cmp.Compare(a.Start, b.Start) })
	var mappings []Mapping
	end := Addr(lowestMapping)
	for _, next := range append(known, Mapping{Start: highestMapping}) {
		if end < next.Start {
			mappings = append(mappings, Mapping{Start: end, End: next.Start, Executable: true, Presumed: true})
		}
		if next.End > end {
			mappings, end = append(mappings, next), next.End
		}
	}
	return mappings
}
