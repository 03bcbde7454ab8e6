package core

import (
	"bytes"
	"cmp"
	"debug/elf"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// An image is one load of a file, as told by its first page in the core.
type image struct {
	first target.Mapping
	// header is nil if the file is not ELF, or the core lacks its first page.
	header  *header
	loads   []elf.Prog64
	buildID []byte

	// data and err are the result of looking for the same build on this machine.
	data []byte
	err  error
}

// A fileMapping is a mapping of a file, with the part of the file that it shows.
type fileMapping struct {
	target.Mapping
	image   *image
	segment *elf.Prog64 // of image; nil if unknown
}

// layOut joins the core's segments and its list of files into one address space.
func (p *Process) layOut() {
	files := p.notes.files
	if files == nil {
		files = p.recoverFiles()
	}
	slices.SortFunc(files, func(a, b target.Mapping) int { return cmp.Compare(a.Start, b.Start) })
	p.findImages(files)
	for i, file := range p.files {
		// gcore writes no segment, and so no permissions, for what it leaves out.
		if file.segment != nil && p.segmentAt(file.Start) == nil {
			files[i].Executable = hasFlag(file.segment, elf.PF_X)
		}
	}
	segments := make([]target.Mapping, len(p.segments))
	for i, s := range p.segments {
		segments[i] = target.Mapping{
			Start: target.Addr(s.Vaddr), End: target.Addr(s.Vaddr + s.Memsz), Executable: hasFlag(&s, elf.PF_X),
		}
	}
	p.mappings = target.CoreMappings(files, segments, p.notes.vdso)
	if file := p.fileAt(p.notes.entry); file != nil {
		p.program = file.image
	}
}

// findImages gives each mapping the nearest image of its file below it. Failing
// that it takes one above, as V8 maps its builtins again far from their file.
func (p *Process) findImages(mappings []target.Mapping) {
	p.files = make([]fileMapping, len(mappings))
	latest := map[string]*image{}
	for i, mapping := range mappings {
		// In a small file, later segments start in the first page too.
		if last := latest[mapping.Path]; mapping.Offset == 0 && (last == nil || last.loadedAs(mapping) == nil) {
			latest[mapping.Path] = p.readImage(mapping)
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
	}
}

func (p *Process) readImage(first target.Mapping) *image {
	start, _ := p.dumped(first.Start)
	page := held(start, 0, target.PageSize)
	header, ok := readHeader(page)
	if !ok {
		return &image{first: first}
	}
	return &image{first: first, header: header, loads: header.loads(), buildID: header.buildID(page)}
}

// bias returns what loading added to the addresses in the file.
func (im *image) bias() target.Addr {
	return im.first.Start - target.Addr(im.loads[0].Vaddr-im.loads[0].Off)
}

// loadedAs returns the segment that the loader put at mapping, or nil.
func (im *image) loadedAs(mapping target.Mapping) *elf.Prog64 {
	for i, segment := range im.loads {
		if covers(segment, mapping) && uint64(mapping.Start-im.bias())-mapping.Offset == segment.Vaddr-segment.Off {
			return &im.loads[i]
		}
	}
	return nil
}

// copiedAs returns the only segment that mapping can show, wherever it lies, or nil.
func (im *image) copiedAs(mapping target.Mapping) (only *elf.Prog64) {
	for i, segment := range im.loads {
		if covers(segment, mapping) {
			if only != nil {
				return nil
			}
			only = &im.loads[i]
		}
	}
	return only
}

// covers reports whether every page of mapping shows some of segment.
func covers(segment elf.Prog64, mapping target.Mapping) bool {
	lastPage := mapping.Offset + uint64(mapping.End-mapping.Start) - target.PageSize
	return segment.Off < mapping.Offset+target.PageSize && lastPage < segment.Off+segment.Filesz
}

// isBuild reports whether data is the file that was loaded. Without a build id,
// the segments' places and sizes are the best witness.
func (im *image) isBuild(data []byte) bool {
	file, ok := readHeader(data)
	if ok && im.buildID != nil {
		return bytes.Equal(im.buildID, file.buildID(data))
	}
	return ok && im.header.Entry == file.Entry && slices.Equal(im.loads, file.loads())
}

func (im *image) close() {
	unmap(im.data)
	im.data = nil
}
