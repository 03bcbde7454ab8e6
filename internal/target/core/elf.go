package core

import (
	"bufio"
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	headerSize  = 64 // of an elf.Header64
	segmentSize = 56 // of an elf.Prog64
	// manySegments (PN_XNUM) stands for a count that does not fit in the header.
	manySegments = 0xffff
	noteBuildID  = 3 // NT_GNU_BUILD_ID
)

var (
	errCutHeaders   = errors.New("the core is cut short within its headers")
	errManyMappings = fmt.Errorf("the core has more than the limit of %d mappings", limits.Mappings)
)

// A header is the start of an ELF file: a core, or a file that was mapped.
type header struct {
	elf.Header64
	segments []elf.Prog64
}

// decodeHeader decodes an ELF header, and reports whether it is a 64-bit one.
func decodeHeader(start []byte) (*header, bool) {
	h := new(header)
	_, err := binary.Decode(start, binary.LittleEndian, &h.Header64)
	return h, err == nil && bytes.HasPrefix(start, []byte(elf.ELFMAG)) && elf.Class(h.Ident[elf.EI_CLASS]) == elf.ELFCLASS64
}

// readHeader decodes the header of a file that a process can load, with its segments.
func readHeader(file *source) (*header, bool) {
	h, ok := decodeHeader(file.bytes(0, headerSize))
	return h, ok && h.Phnum <= limits.Segments && h.readSegments(file) == nil
}

// decodeSegments decodes the program headers of a module, and reports whether table has them all.
func (h *header) decodeSegments(table []byte) bool {
	h.segments = make([]elf.Prog64, h.Phnum)
	_, err := binary.Decode(table, binary.LittleEndian, h.segments)
	return err == nil
}

func (h *header) readSegments(file *source) error {
	// The true count of a long table is at the very end of a core, which a cut
	// loses. Both writers put contents straight after the table, so end it there.
	size := uint64(h.Phnum) * segmentSize
	if h.Phnum == manySegments {
		size = math.MaxUint64
	}
	table := bufio.NewReader(file.part(h.Phoff, size))
	var budget limits.Budget
	record := make([]byte, segmentSize)
	for at := uint64(0); at+segmentSize <= size && budget.Err() == nil; at += segmentSize {
		if len(h.segments) == limits.Mappings {
			return errManyMappings
		}
		if _, err := io.ReadFull(table, record); err != nil {
			return errCutHeaders
		}
		var segment elf.Prog64
		_, _ = binary.Decode(record, binary.LittleEndian, &segment) // it is whole
		h.segments = limits.Append(&budget, h.segments, segment)
		if h.Phnum == manySegments && segment.Filesz > 0 {
			size = min(size, segment.Off-h.Phoff)
		}
	}
	return budget.Err()
}

// readCoreHeader is readHeader for a file that should be a core. Its error
// says what the file is instead.
func readCoreHeader(core *source) (*header, *target.Arch, error) {
	data := core.bytes(0, headerSize)
	switch {
	case len(data) == 0:
		return nil, nil, errors.New("not a core: the file is empty")
	case !bytes.HasPrefix(data, []byte(elf.ELFMAG)):
		return nil, nil, errors.New("not a core: the file is neither ELF nor a core compressed with zstd, xz, lz4 or gzip")
	case len(data) < headerSize:
		return nil, nil, errCutHeaders
	}
	h, _ := decodeHeader(data)
	arch := target.ArchOf(elf.Machine(h.Machine))
	switch {
	case elf.Data(h.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB:
		return nil, nil, errors.New("big-endian files are not supported")
	case elf.Type(h.Type) != elf.ET_CORE:
		return nil, nil, errors.New("not a core: the file is an executable, a library or an object file")
	case elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64:
		return nil, nil, errors.New("cores of 32-bit programs are not supported")
	case arch == nil:
		name := strings.TrimPrefix(elf.Machine(h.Machine).String(), "EM_")
		return nil, nil, fmt.Errorf("cores of the %s architecture are not supported", strings.ToLower(name))
	}
	return h, arch, h.readSegments(core)
}

// fileSize returns the size of a file that holds all that h describes.
func (h *header) fileSize() uint64 {
	size := h.Shoff + uint64(h.Shnum)*uint64(h.Shentsize)
	for _, segment := range h.segments {
		if segment.Filesz > 0 {
			size = max(size, segment.Off+segment.Filesz)
		}
	}
	return size
}

// find returns the first segment of a type, or nil.
func (h *header) find(kind elf.ProgType) *elf.Prog64 {
	if i := slices.IndexFunc(h.segments, func(s elf.Prog64) bool { return elf.ProgType(s.Type) == kind }); i >= 0 {
		return &h.segments[i]
	}
	return nil
}

// loads returns the segments that stand for memory, in ascending order.
func (h *header) loads() []elf.Prog64 {
	loads := slices.DeleteFunc(slices.Clone(h.segments), func(s elf.Prog64) bool {
		return elf.ProgType(s.Type) != elf.PT_LOAD || s.Vaddr+s.Memsz <= s.Vaddr
	})
	slices.SortFunc(loads, func(a, b elf.Prog64) int { return cmp.Compare(a.Vaddr, b.Vaddr) })
	return loads
}

// buildID finds the build id near the start of a note segment.
func (h *header) buildID(read func(note elf.Prog64, size uint64) []byte) []byte {
	for _, segment := range h.segments {
		if elf.ProgType(segment.Type) != elf.PT_NOTE {
			continue
		}
		for note := range target.Notes(read(segment, min(segment.Filesz, target.PageSize)), segment.Align) {
			if note.Type == noteBuildID && note.Owner == "GNU" {
				return bytes.Clone(note.Data)
			}
		}
	}
	return nil
}

func hasFlag(segment *elf.Prog64, flag elf.ProgFlag) bool {
	return elf.ProgFlag(segment.Flags)&flag != 0
}
