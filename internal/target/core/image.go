package core

import (
	"bytes"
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
	// pageSize is that of the process, to which its mappings are rounded.
	pageSize uint64
	// placedFrom is the file on this machine that gave all this, if the core did not.
	placedFrom string

	standIn
}

// bias returns what loading added to the addresses in the file.
func (im *image) bias() target.Addr { return im.first.Start - im.linkedAt() }

// linkedAt returns the address of the file's first byte, as the file has it.
func (im *image) linkedAt() target.Addr { return target.Addr(im.loads[0].Vaddr - im.loads[0].Off) }

// loadedAs returns the segment that the loader put at mapping, or nil.
func (im *image) loadedAs(mapping target.Mapping) *elf.Prog64 {
	for i, segment := range im.loads {
		if im.covers(segment, mapping) && uint64(mapping.Start-im.bias())-mapping.Offset == segment.Vaddr-segment.Off {
			return &im.loads[i]
		}
	}
	return nil
}

// copiedAs returns the only segment that mapping can show, wherever it lies, or nil.
func (im *image) copiedAs(mapping target.Mapping) (only *elf.Prog64) {
	for i, segment := range im.loads {
		if im.covers(segment, mapping) {
			if only != nil {
				return nil
			}
			only = &im.loads[i]
		}
	}
	return only
}

// covers reports whether every page of mapping shows some of segment.
func (im *image) covers(segment elf.Prog64, mapping target.Mapping) bool {
	size := uint64(mapping.End - mapping.Start)
	page := max(target.PageSize, min(im.pageSize, size))
	lastPage := mapping.Offset + size - page
	return segment.Off < mapping.Offset+page && lastPage < segment.Off+segment.Filesz
}

// describe returns the image that loading a file would give, or nil unless it is ELF.
func describe(file *source) *image {
	header, ok := readHeader(file)
	if !ok {
		return nil
	}
	return &image{header: header, loads: header.loads(), buildID: header.buildID(file)}
}

// isBuild reports whether file describes the one that was loaded. Without a build id,
// the segments' places and sizes are the best witness.
func (im *image) isBuild(file *image) bool {
	if file != nil && im.buildID != nil {
		return bytes.Equal(im.buildID, file.buildID)
	}
	return file != nil && im.header.Entry == file.header.Entry && slices.Equal(im.loads, file.loads)
}
