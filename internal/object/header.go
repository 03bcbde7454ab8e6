package object

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

const maxNoteBytes = 64 << 10 // searched for a build id, in all

var (
	errNotHeld      = errors.New("not in the core")
	errNotELF       = errors.New("not a 64-bit little-endian ELF file")
	errManySegments = fmt.Errorf("it has more than the limit of %d segments", limits.Segments)
)

// A header is the part of an ELF file that is also in a process's memory.
type header struct {
	elf.Header64
	machine  elf.Machine
	segments []elf.Prog64
	loads    []elf.Prog64
	buildID  []byte
}

// decode reads fixed-size ELF records at an offset into value.
func decode(read func(offset uint64, size int) ([]byte, error), offset uint64, value any) error {
	data, err := read(offset, binary.Size(value))
	if err == nil {
		_, err = binary.Decode(data, binary.LittleEndian, value)
	}
	return err
}

// readHeader reads the header of a file, with its build id.
func readHeader(read func(offset uint64, size int) ([]byte, error)) (*header, error) {
	h, err := readSegments(read)
	if err == nil {
		h.readBuildID(func(note elf.Prog64, size int) ([]byte, error) { return read(note.Off, size) })
	}
	return h, err
}

// readSegments reads the ELF header and the program headers.
func readSegments(read func(offset uint64, size int) ([]byte, error)) (*header, error) {
	h := new(header)
	if err := decode(read, 0, &h.Header64); err != nil {
		return nil, err
	}
	if string(h.Ident[:len(elf.ELFMAG)]) != elf.ELFMAG || elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 ||
		elf.Data(h.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return nil, errNotELF
	}
	if h.Phnum > limits.Segments {
		return nil, errManySegments
	}
	h.machine = elf.Machine(h.Machine)
	h.segments = make([]elf.Prog64, h.Phnum)
	if err := decode(read, h.Phoff, h.segments); err != nil {
		return nil, err
	}
	for _, segment := range h.segments {
		if elf.ProgType(segment.Type) == elf.PT_LOAD {
			h.loads = append(h.loads, segment)
		}
	}
	return h, nil
}

func (h *header) readBuildID(read func(note elf.Prog64, size int) ([]byte, error)) {
	unsearched := uint64(maxNoteBytes)
	for _, segment := range h.segments {
		if elf.ProgType(segment.Type) == elf.PT_NOTE {
			size := min(segment.Filesz, unsearched)
			unsearched -= size
			notes, _ := read(segment, int(size))
			if id := findBuildID(notes, segment.Align); id != nil {
				h.buildID = id
			}
		}
	}
}

func findBuildID(notes []byte, align uint64) []byte { return elfmatch.BuildID(notes, align) }

// extent returns the link-time addresses of the file's first byte and of the
// end of its last segment.
func (h *header) extent() (low, high target.Addr) {
	if len(h.loads) == 0 {
		return 0, 0
	}
	first, last := h.loads[0], h.loads[len(h.loads)-1]
	return target.Addr(first.Vaddr - first.Off), target.Addr(last.Vaddr + last.Memsz)
}

func (h *header) segmentAt(addr uint64) *elf.Prog64 {
	for i := range h.loads {
		if addr-h.loads[i].Vaddr < h.loads[i].Memsz {
			return &h.loads[i]
		}
	}
	return nil
}

func (h *header) find(kind elf.ProgType) *elf.Prog64 {
	for i := range h.segments {
		if elf.ProgType(h.segments[i].Type) == kind {
			return &h.segments[i]
		}
	}
	return nil
}
