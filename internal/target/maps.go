package target

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// ProcDir is a live process's folder under /proc.
type ProcDir string

// Mappings reads the process's "maps" file.
func (d ProcDir) Mappings() ([]Mapping, error) {
	text, err := os.ReadFile(string(d) + "/maps")
	if err != nil {
		return nil, err
	}
	var mappings []Mapping
	for line := range strings.Lines(string(text)) {
		// start-end permissions offset device inode path
		fields := strings.SplitN(line, " ", 6)
		if len(fields) < 6 {
			continue
		}
		start, end, _ := strings.Cut(fields[0], "-")
		mappings = append(mappings, ParseMapping(start, end, fields[2], fields[1], fields[5]))
	}
	return mappings, nil
}

// Files lists the ways to a file as the process sees it. They hold for a file
// that has been deleted, and for one in another mount namespace.
func (d ProcDir) Files(path string, mapping *Mapping) []string {
	files := []string{string(d) + "/root" + path, path}
	if mapping == nil {
		return files
	}
	if exe, _ := os.Readlink(string(d) + "/exe"); FilePath(exe) == path {
		// Unlike map_files, this needs no privilege.
		return append([]string{string(d) + "/exe"}, files...)
	}
	return append([]string{fmt.Sprintf("%s/map_files/%x-%x", d, uint64(mapping.Start), uint64(mapping.End))}, files...)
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
	}
}

// SegmentMapping returns the pages that hold size bytes of a file, loaded at addr.
func SegmentMapping(path string, addr Addr, offset, size uint64) Mapping {
	const pageMask = PageSize - 1
	return Mapping{Start: addr &^ pageMask, End: (addr + Addr(size) + pageMask) &^ pageMask, Offset: offset &^ pageMask, Path: path}
}

// FilePath turns the kernel's name for a mapping into a Mapping's Path.
func FilePath(name string) string {
	if name != VDSO && !strings.HasPrefix(name, "/") {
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
