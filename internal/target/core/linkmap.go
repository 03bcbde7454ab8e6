package core

import (
	"bytes"
	"cmp"
	"debug/elf"
	"strings"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// The dynamic linker's list of libraries, as in <link.h>.
const (
	debugFirstLink = 8 // r_debug.r_map
	linkBias       = 0 // link_map.l_addr
	linkName       = 8
	linkNext       = 24

	maxDynamicSize = 64 << 10
	maxPath        = 4096
)

// recoverFiles stands in for the note that lists the mapped files. A cut can
// take that from gcore's core, and the kernel drops it if it is very long.
// The first pages of the files still give their layouts, and the dynamic
// linker's list their names.
func (p *Process) recoverFiles() []target.Mapping {
	var program *image
	byBias := map[target.Addr]*image{}
	for _, segment := range p.segments {
		im := p.readImage([]target.Mapping{{Start: target.Addr(segment.Vaddr)}})
		if len(im.loads) == 0 {
			continue
		}
		byBias[im.bias()] = im
		if program == nil && (elf.Type(im.header.Type) == elf.ET_EXEC || p.firstLink(im) != 0) {
			program = im
		}
	}
	if program == nil {
		if program = p.placeProgram(); program == nil {
			return nil
		}
	}
	p.notes.entry = program.bias() + target.Addr(program.header.Entry)
	files := program.mappings(p.programName())
	if program.placedFrom != "" {
		p.findImages(files) // the dynamic linker's name is in the program's file
	}
	delete(byBias, program.bias())

	r := target.NewMemory(p.ReadAt).Reader()
	link := p.firstLink(program)
	for n := 0; link != 0 && n < limits.Modules; link, n = r.Word(link+linkNext), n+1 {
		bias := r.Word(link + linkBias)
		name := r.CString(r.Word(link+linkName), maxPath)
		im := byBias[bias]
		if im == nil && strings.Contains(name, "/") && p.lacksHeaders() {
			im = p.placeLibrary(name, bias)
		}
		switch {
		case im == nil:
		case strings.Contains(name, "/"):
			files = append(files, im.mappings(name)...)
		case strings.HasPrefix(name, "linux-vdso"):
			p.notes.vdso = im.first.Start
		}
		delete(byBias, bias)
	}
	return files
}

// programName returns the path by which the program is known.
func (p *Process) programName() string {
	started, _, _ := bytes.Cut(p.dumpedBytes(p.notes.programPath, maxPath), []byte{0})
	command, _, _ := strings.Cut(p.notes.command, " ")
	return cmp.Or(p.options.Exe, string(started), command)
}

// firstLink returns the head of the linker's list, which only an executable
// points to, or zero.
func (p *Process) firstLink(im *image) target.Addr {
	segment := im.header.Find(elf.PT_DYNAMIC)
	if segment == nil {
		return 0
	}
	dynamic := p.dumpedBytes(im.bias()+target.Addr(segment.Vaddr), int(min(segment.Memsz, maxDynamicSize)))
	debug := target.Addr(elfmatch.DynamicValues(dynamic)[elf.DT_DEBUG])
	if head := p.dumpedBytes(debug+debugFirstLink, target.WordSize); debug != 0 && len(head) == target.WordSize {
		return wordAt(head, 0)
	}
	return 0
}

// mappings returns the mappings that loading the image makes.
func (im *image) mappings(path string) (mappings []target.Mapping) {
	for _, segment := range im.loads {
		if segment.Filesz > 0 {
			mappings = append(mappings, target.SegmentMapping(path, im.bias()+target.Addr(segment.Vaddr), segment.Off, segment.Filesz))
		}
	}
	return mappings
}
