package main

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// The fields of struct link_map.
const (
	linkBias     = 0
	linkName     = 8
	linkNext     = 24
	linkPrevious = 32
)

// loadedMappings stands in for /proc, as in a chroot. It has the files that the loader lists,
// and between them memory that may be anything.
func loadedMappings(mem *target.Memory, r *request) ([]target.Mapping, error) {
	text := func(addr target.Addr) string { return mem.Reader().CString(addr, unix.PathMax) }
	known := segments(mem, text(r.programName), r.programHeaders&^(target.PageSize-1))
	if vdso := segments(mem, target.VDSO, r.vdso); len(vdso) == 1 {
		known = append(known, vdso...)
	}
	links := mem.Reader()
	link := r.ownLinkMap
	for i := 0; i < limits.Modules && links.Word(link+linkPrevious) != 0; i++ {
		link = links.Word(link + linkPrevious)
	}
	// The first is the program. A library is linked at address 0.
	for i := 0; i < limits.Modules; i++ {
		if link = links.Word(link + linkNext); link == 0 {
			break
		}
		if start := links.Word(link + linkBias); start != r.vdso {
			known = append(known, segments(mem, text(links.Word(link+linkName)), start)...)
		}
	}
	if len(known) == 0 {
		return nil, errors.New("neither /proc nor the loader lists the program's files")
	}
	return target.PresumedAround(known), nil
}

// segments returns the mappings of the file whose ELF header is at start.
func segments(mem *target.Memory, path string, start target.Addr) (mappings []target.Mapping) {
	read := func(addr target.Addr, into any) bool {
		data, err := mem.Bytes(addr, binary.Size(into))
		if err == nil {
			_, err = binary.Decode(data, binary.LittleEndian, into)
		}
		return err == nil
	}
	var header elf.Header64
	if !read(start, &header) || string(header.Ident[:len(elf.ELFMAG)]) != elf.ELFMAG {
		return nil
	}
	all := make([]elf.Prog64, header.Phnum)
	if !read(start+target.Addr(header.Phoff), all) {
		return nil
	}
	loads := slices.DeleteFunc(all, func(segment elf.Prog64) bool { return elf.ProgType(segment.Type) != elf.PT_LOAD })
	for _, load := range loads {
		mapping := target.SegmentMapping(path, start+target.Addr(load.Vaddr-loads[0].Vaddr+loads[0].Off), load.Off, load.Memsz)
		mapping.Executable = elf.ProgFlag(load.Flags)&elf.PF_X != 0
		mappings = append(mappings, mapping)
	}
	return mappings
}
