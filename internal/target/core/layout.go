package core

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// mappingCost is about how many bytes laying out and listing one mapping takes.
const mappingCost = 512

// A fileMapping is a mapping of a file, with the part of the file that it shows.
type fileMapping struct {
	target.Mapping
	image   *image
	segment *elf.Prog64 // of image; nil if unknown
}

// layOut joins the core's segments and its list of files into one address space.
func (p *Process) layOut() error {
	files := p.notes.files
	p.placed = map[target.Addr]*image{}
	if files == nil {
		files = p.recoverFiles()
	}
	if len(files) > limits.Mappings {
		return errManyMappings
	}
	if err := limits.Afford(max(len(files), len(p.segments)) * mappingCost); err != nil {
		return fmt.Errorf("cannot list its mappings: %w", err)
	}
	segments := make([]target.Mapping, len(p.segments))
	for i, s := range p.segments {
		// Where a target lists no mappings, gcore saves the sections of its files, which start anywhere.
		isSection := s.Vaddr%target.PageSize != 0
		segments[i] = target.Mapping{
			Start: target.Addr(s.Vaddr), End: target.Addr(s.Vaddr + s.Memsz), Executable: elfmatch.HasFlag(&s, elf.PF_X),
			Reserved: s.Flags == 0 && s.Filesz == 0, NotInCore: isSection || p.unplaced > 0 && s.Filesz == 0,
		}
	}
	byStart := func(a, b target.Mapping) int { return cmp.Compare(a.Start, b.Start) }
	slices.SortFunc(files, byStart)
	files = p.withMovedStarts(files, segments)
	slices.SortFunc(files, byStart)
	p.findImages(files)
	if p.program = p.findProgram(); p.imagesErr == nil && p.headersFromFiles() {
		p.findImages(files)
		p.program = p.findProgram()
	}
	if p.imagesErr != nil {
		return p.imagesErr
	}
	for i, file := range p.files {
		// gcore writes no segment, and so no permissions, for what it leaves out.
		if file.segment != nil && p.segmentAt(file.Start) == nil {
			files[i].Executable = elfmatch.HasFlag(file.segment, elf.PF_X)
		}
	}
	p.mappings = target.CoreMappings(files, segments, p.notes.vdso)
	return nil
}

// findImages gives each mapping the nearest image of its file below it. Failing
// that it takes one above, as V8 maps its builtins again far from their file.
func (p *Process) findImages(mappings []target.Mapping) {
	p.files, p.dataFiles, p.images = make([]fileMapping, len(mappings)), map[string]*dataFile{}, 0
	latest := map[string]*image{}
	for i, mapping := range mappings {
		// In a small file, later segments start in the first page too.
		if last := latest[mapping.Path]; mapping.Offset == 0 && (last == nil || last.loadedAs(mapping) == nil) {
			latest[mapping.Path] = p.readImage(mappings[i:])
		}
		p.files[i] = fileMapping{Mapping: mapping, image: latest[mapping.Path]}
	}
	for i := range p.files {
		file := &p.files[i]
		if latest[file.Path] == nil { // its first page is not mapped
			latest[file.Path] = &image{first: file.Mapping}
		}
		file.image = cmp.Or(file.image, latest[file.Path])
		file.segment = cmp.Or(file.image.loadedAs(file.Mapping), file.image.copiedAs(file.Mapping))
		if file.image.header == nil {
			p.addDataMapping(file)
		}
	}
}

// readImage reads the image that starts with mappings[0]. It sets p.imagesErr if there are too many to keep.
func (p *Process) readImage(mappings []target.Mapping) *image {
	first := mappings[0]
	if im := p.placed[first.Start]; im != nil {
		return im
	}
	im := p.heldImage(mappings)
	if im == nil || p.imagesErr != nil {
		return &image{first: first}
	}
	if p.images++; p.images > limits.Modules {
		p.imagesErr = fmt.Errorf("the core has more than the limit of %d modules", limits.Modules)
	}
	im.first, im.pageSize = first, p.notes.pageSize
	return im
}
