package core

import (
	"bufio"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	headerSize  = 64 // of an elf.Header64
	segmentSize = 56 // of an elf.Prog64
	// manySegments (PN_XNUM) stands for a count that does not fit in the header.
	manySegments = 0xffff
)

var (
	errCutHeaders   = errors.New("the core is cut short within its headers")
	errManyMappings = fmt.Errorf("the core has more than the limit of %d mappings", limits.Mappings)
)

// readSegments reads the program headers of a core, which may have far more than a module.
func readSegments(h *elfmatch.Header, file *source) error {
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
		if len(h.Segments) == limits.Mappings {
			return errManyMappings
		}
		if _, err := io.ReadFull(table, record); err != nil {
			return errCutHeaders
		}
		var segment elf.Prog64
		_, _ = binary.Decode(record, binary.LittleEndian, &segment) // it is whole
		h.Segments = limits.Append(&budget, h.Segments, segment)
		if h.Phnum == manySegments && segment.Filesz > 0 {
			size = min(size, segment.Off-h.Phoff)
		}
	}
	return budget.Err()
}

// readCoreHeader reads the headers of a file that should be a core. Its error
// says what the file is instead.
func readCoreHeader(core *source) (*elfmatch.Header, *target.Arch, error) {
	data := core.bytes(0, headerSize)
	switch {
	case len(data) == 0:
		return nil, nil, errors.New("not a core: the file is empty")
	case !elfmatch.IsELF(data):
		return nil, nil, errors.New("not a core: the file is neither ELF nor a core compressed with zstd, xz, lz4 or gzip")
	case len(data) < headerSize:
		return nil, nil, errCutHeaders
	}
	h := new(elfmatch.Header)
	_, _ = binary.Decode(data, binary.LittleEndian, &h.Header64) // it is whole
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
	return h, arch, readSegments(h, core)
}

// fileSize returns the size of a file that holds all that h describes.
func fileSize(h *elfmatch.Header) uint64 {
	size := h.Shoff + uint64(h.Shnum)*uint64(h.Shentsize)
	for _, segment := range h.Segments {
		if segment.Filesz > 0 {
			size = max(size, segment.Off+segment.Filesz)
		}
	}
	return size
}

// sortedLoads returns the segments that stand for memory, in ascending order.
func sortedLoads(h *elfmatch.Header) []elf.Prog64 {
	loads := slices.DeleteFunc(slices.Clone(h.Segments), func(s elf.Prog64) bool {
		return elf.ProgType(s.Type) != elf.PT_LOAD || s.Vaddr+s.Memsz <= s.Vaddr
	})
	slices.SortFunc(loads, func(a, b elf.Prog64) int { return cmp.Compare(a.Vaddr, b.Vaddr) })
	return loads
}
