package core

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	headerSize  = 64 // of an elf.Header64
	segmentSize = 56 // of an elf.Prog64
	// manySegments (PN_XNUM) stands for a count that does not fit in the header.
	manySegments = 0xffff
	noteBuildID  = 3 // NT_GNU_BUILD_ID
)

var errCutHeaders = errors.New("the core is cut short within its headers")

// A header is the start of an ELF file: a core, or a file that was mapped.
type header struct {
	elf.Header64
	segments []elf.Prog64
}

// readHeader decodes a 64-bit ELF header and its table of segments.
func readHeader(data []byte) (*header, bool) {
	h := new(header)
	if _, err := binary.Decode(data, binary.LittleEndian, &h.Header64); err != nil {
		return h, false
	}
	if !bytes.HasPrefix(data, []byte(elf.ELFMAG)) || elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 {
		return h, false
	}
	// The true count of a long table is at the very end of a core, which a cut
	// loses. Both writers put contents straight after the table, so end it there.
	size := uint64(h.Phnum) * segmentSize
	if h.Phnum == manySegments {
		size = math.MaxUint64
	}
	for at := uint64(0); at+segmentSize <= size; at += segmentSize {
		var segment elf.Prog64
		if _, err := binary.Decode(held(data, h.Phoff+at, segmentSize), binary.LittleEndian, &segment); err != nil {
			return h, false
		}
		h.segments = append(h.segments, segment)
		if h.Phnum == manySegments && segment.Filesz > 0 {
			size = min(size, segment.Off-h.Phoff)
		}
	}
	return h, true
}

// readCoreHeader is readHeader for a file that should be a core. Its error
// says what the file is instead.
func readCoreHeader(data []byte) (*header, *target.Arch, error) {
	switch {
	case len(data) == 0:
		return nil, nil, errors.New("not a core: the file is empty")
	case !bytes.HasPrefix(data, []byte(elf.ELFMAG)):
		return nil, nil, errors.New("not a core: the file is neither ELF nor a core compressed with zstd or xz")
	case len(data) < headerSize:
		return nil, nil, errCutHeaders
	}
	h, whole := readHeader(data)
	arch := target.FindArch(func(a *target.Arch) bool { return a.Machine == elf.Machine(h.Machine) })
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
	case !whole:
		return nil, nil, errCutHeaders
	}
	return h, arch, nil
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

// loads returns the segments that stand for memory, in ascending order.
func (h *header) loads() []elf.Prog64 {
	loads := slices.DeleteFunc(slices.Clone(h.segments), func(s elf.Prog64) bool {
		return elf.ProgType(s.Type) != elf.PT_LOAD || s.Vaddr+s.Memsz <= s.Vaddr
	})
	slices.SortFunc(loads, func(a, b elf.Prog64) int { return cmp.Compare(a.Vaddr, b.Vaddr) })
	return loads
}

// buildID finds the build id in data, the start of h's file.
func (h *header) buildID(data []byte) []byte {
	for _, segment := range h.segments {
		if elf.ProgType(segment.Type) != elf.PT_NOTE {
			continue
		}
		for note := range target.Notes(held(data, segment.Off, segment.Filesz), segment.Align) {
			if note.Type == noteBuildID && note.Owner == "GNU" {
				return note.Data
			}
		}
	}
	return nil
}

func hasFlag(segment *elf.Prog64, flag elf.ProgFlag) bool {
	return elf.ProgFlag(segment.Flags)&flag != 0
}

// held returns as much of a range as data has.
func held(data []byte, offset, size uint64) []byte {
	data = data[min(offset, uint64(len(data))):]
	return data[:min(size, uint64(len(data)))]
}

// mapFile maps a regular file, so that only what is read of it costs anything.
func mapFile(path string) ([]byte, error) {
	file, err := target.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return mapOpenFile(file)
}

func mapOpenFile(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return nil, err
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("cannot map %s: %w", file.Name(), err)
	}
	return data, nil
}

func unmap(data []byte) {
	if data != nil {
		_ = unix.Munmap(data)
	}
}
