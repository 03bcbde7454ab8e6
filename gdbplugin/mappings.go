package main

import (
	"cmp"
	"debug/elf"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

const hexColumn = `(0x[0-9a-f]+)`

// These are compiled on demand, to keep loading quick.
const (
	// start, end, size, offset, permissions (not for a core), name
	mappingLine = `^ *` + hexColumn + ` +` + hexColumn + ` +\S+ +` + hexColumn + `(?: +([-r][-w][-x][ps]))? *(.*)$`
	// start, end and name of a section, and its file unless that is the program
	fileSectionLine = `(?m)^\s*` + hexColumn + ` - \S+ is (\S+)(?: in (.*))?$`
)

// parseMappings reads the output of "info proc mappings".
func parseMappings(text string) (mappings []target.Mapping) {
	pattern := regexp.MustCompile(mappingLine)
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		if m := pattern.FindStringSubmatch(line); m != nil {
			mappings = append(mappings, target.ParseMapping(m[1], m[2], m[3], m[4], m[5]))
		} else if n := len(mappings); n > 0 && mappings[n-1].Path != "" && len(mappings[n-1].Path) < unix.PathMax {
			mappings[n-1].Path += "\n" + strings.TrimRight(line, " ") // a name that holds a newline
		}
	}
	return mappings
}

// findNumber returns the number that a pattern's group matches in gdb's output.
func findNumber(pattern, output string) (number target.Addr, found bool) {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(output); m != nil {
		return parseAddr(m[1]), true
	}
	return 0, false
}

func parseAddr(text string) target.Addr {
	value, _ := strconv.ParseUint(text, 0, 64)
	return target.Addr(value)
}

// presumedMappings stands in for the list that some stubs, such as qemu's before
// version 8.1, cannot give. It has the files that gdb has placed, and between them
// memory that may be anything. sections is the output of "info files".
func presumedMappings(sections, program string) []target.Mapping {
	var known []target.Mapping
	placed := map[string]bool{}
	for _, m := range regexp.MustCompile(fileSectionLine).FindAllStringSubmatch(sections, -1) {
		path := cmp.Or(strings.TrimPrefix(m[3], "target:"), program)
		if !placed[path] {
			placed[path] = true
			known = append(known, placeFile(path, m[2], parseAddr(m[1]))...)
		}
	}
	if known == nil {
		return nil
	}
	return target.PresumedAround(known)
}

// placeFile returns the mappings of a file that has a section at addr.
func placeFile(path, section string, addr target.Addr) (mappings []target.Mapping) {
	opened, err := target.OpenRegular(path)
	if err != nil {
		return nil
	}
	defer opened.Close()
	file, err := elf.NewFile(opened)
	if err != nil || file.Section(section) == nil {
		return nil
	}
	bias := addr - target.Addr(file.Section(section).Addr)
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD {
			mapping := target.SegmentMapping(path, bias+target.Addr(segment.Vaddr), segment.Off, segment.Memsz)
			mapping.Executable = segment.Flags&elf.PF_X != 0
			mappings = append(mappings, mapping)
		}
	}
	return mappings
}
