package main

import (
	"cmp"
	"debug/elf"
	"regexp"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// start, end and name of a section in "info files", and its file unless that is the program
const fileSectionLine = `(?m)^\s*` + hexColumn + ` - \S+ is (\S+)(?: in (.*))?$`

// presumedMappings stands in for the list that some stubs, such as qemu's before
// version 8.1, cannot give. It has the files that gdb has placed, and between them
// memory that may be anything.
func (f *facts) presumedMappings() []target.Mapping {
	var known []target.Mapping
	placed := map[string]bool{}
	for _, m := range regexp.MustCompile(fileSectionLine).FindAllStringSubmatch(string(f.Files), -1) {
		path := cmp.Or(strings.TrimPrefix(m[3], "target:"), string(f.Executable))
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
