package core

import (
	"debug/elf"
	"slices"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/target"
)

// An image is one load of a file, as told by its first page in the core.
type image struct {
	first target.Mapping
	// header is nil if the file is not ELF, or the core lacks its first page.
	header  *elfmatch.Header
	loads   []elf.Prog64
	buildID []byte
	// pageSize is that of the process, to which its mappings are rounded.
	pageSize uint64
	// placedFrom is the file on this machine that gave all this, if the core did not.
	placedFrom string

	localFile
	// stored describes the local file, once that has been read from.
	stored *image
}

// bias returns what loading added to the addresses in the file.
func (im *image) bias() target.Addr { return im.header.Bias(im.first.Start) }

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
	h, err := elfmatch.ReadFileHeader(func(offset uint64, size int) ([]byte, error) { return file.bytes(offset, uint64(size)), nil })
	if err != nil {
		return nil
	}
	return &image{header: h, loads: sortedLoads(h), buildID: h.BuildID}
}

// storedAt returns the offset in the local file of what the process mapped from an offset of its
// own file. patchelf keeps the build id and the addresses, but may shift the offsets.
func (im *image) storedAt(segment *elf.Prog64, offset uint64) (uint64, bool) {
	if im.stored == nil {
		if im.stored = describe(im.file); im.stored == nil {
			return 0, false
		}
	}
	addr := segment.Vaddr + offset - segment.Off
	if slices.Contains(im.stored.loads, *segment) {
		return offset, true
	}
	for _, load := range im.stored.loads {
		if addr-load.Vaddr < load.Filesz {
			return load.Off + addr - load.Vaddr, true
		}
	}
	return 0, false
}
