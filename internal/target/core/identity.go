package core

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// heldImage reads the headers of the module that starts with mappings[0], or returns nil.
func (p *Process) heldImage(mappings []target.Mapping) *image {
	h, err := elfmatch.ReadHeader(func(offset uint64, size int) ([]byte, error) {
		return p.dumpedBytes(elfmatch.AddressOf(offset, mappings), size), nil
	})
	if err != nil {
		return nil
	}
	h.ReadBuildID(mappings[0].Start, p.dumpedBytes)
	return &image{first: mappings[0], header: h, loads: sortedLoads(h), buildID: h.BuildID}
}

// isBuild reports whether file may be the one that was loaded as im.
func (p *Process) isBuild(im *image, file *source) bool {
	theirs := describe(file)
	switch {
	case theirs == nil:
		return false
	case im.buildID != nil:
		return bytes.Equal(im.buildID, theirs.buildID)
	case im.header != nil && (im.header.Entry != theirs.header.Entry || !slices.Equal(im.loads, theirs.loads)):
		return false
	}
	candidate := elfmatch.File{Header: theirs.header, Read: file.bytes}
	process := elfmatch.Process{Held: p.dumpedBytes, Mapping: func(addr target.Addr) (target.Mapping, bool) {
		if file := p.fileAt(addr); file != nil {
			return file.Mapping, true
		}
		return target.Mapping{}, false
	}}
	return elfmatch.Compare(candidate, process, im.first) != elfmatch.Different
}

// headersFromFiles takes from files on this machine the headers that the core lacks, as a
// coredump_filter or BOLT can leave it. It reports whether it found any.
func (p *Process) headersFromFiles() (found bool) {
	// Loading writes to a module's data, so the core holds some of that. This spares most data files.
	written := map[string]bool{}
	for _, file := range p.files {
		if file.image.header == nil && p.Holds(file.Start) {
			written[file.Path] = true
		}
	}
	var last *image
	for _, file := range p.files {
		im := file.image
		if im.header != nil || file.Mapping != im.first || file.Offset != 0 || !written[file.Path] ||
			last != nil && last.first.Path == file.Path && last.loadedAs(file.Mapping) != nil {
			continue
		}
		page := p.dumpedBytes(file.Start, target.PageSize)
		if len(page) > 0 && !elfmatch.IsELF(page) || len(p.placed) == limits.Modules {
			continue
		}
		im.buildID = elfmatch.StrayBuildID(page)
		if theirs := p.imageFromFile(im); theirs != nil {
			p.placed[file.Start], last, found = theirs, theirs, true
		}
	}
	return found
}

// imageFromFile returns the image that a file on this machine gives for one without headers, or nil.
func (p *Process) imageFromFile(im *image) (theirs *image) {
	isSame := func(file *source) bool {
		theirs = describe(file)
		return theirs != nil && len(theirs.loads) > 0 && p.isBuild(im, file)
	}
	var found localFile
	if im.buildID != nil {
		found = p.findFile(&im.first, isSame)
	} else {
		found = openFirst(im.first.Path, p.usualPlaces(im.first.Path, &im.first), func(_ string, file *source) bool { return isSame(file) })
	}
	if found.err != nil {
		return nil
	}
	theirs.first, theirs.pageSize, theirs.localFile, theirs.placedFrom = im.first, p.notes.pageSize, found, found.path
	return theirs
}

// withMovedStarts adds the first mapping of each module whose first segment was copied to anonymous memory.
func (p *Process) withMovedStarts(files, segments []target.Mapping) []target.Mapping {
	// Most cores have no anonymous code, and are spared the search.
	isAnonymousCode := func(segment target.Mapping) bool {
		if !segment.Executable {
			return false
		}
		_, isFile := slices.BinarySearchFunc(files, segment.Start, func(m target.Mapping, addr target.Addr) int { return cmp.Compare(m.Start, addr) })
		return !isFile && segment.Start != p.notes.vdso && int64(segment.Start) >= 0
	}
	if !slices.ContainsFunc(segments, isAnonymousCode) {
		return files
	}
	return append(files, elfmatch.MovedStarts(target.CoreMappings(files, segments, p.notes.vdso), p.dumpedBytes)...)
}

// findProgram returns the image with the entry point, whose code may have moved to anonymous memory.
func (p *Process) findProgram() *image {
	if file := p.fileAt(p.notes.entry); file != nil {
		return file.image
	}
	for _, file := range p.files {
		if im := file.image; len(im.loads) > 0 && im.bias()+target.Addr(im.header.Entry) == p.notes.entry {
			return im
		}
	}
	return nil
}
