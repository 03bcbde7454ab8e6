package elfmatch

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	maxNoteBytes = 64 << 10 // searched for a build id, in all
	noteBuildID  = 3        // NT_GNU_BUILD_ID
	noteGoID     = 4
)

// Why ReadHeader refuses a file.
var (
	ErrNotELF       = errors.New("not a 64-bit little-endian ELF file")
	ErrManySegments = fmt.Errorf("it has more than the limit of %d segments", limits.Segments)
)

// A Header is the part of an ELF file that is also in a process's memory.
type Header struct {
	elf.Header64
	Segments []elf.Prog64
	Loads    []elf.Prog64 // the PT_LOADs among them
	BuildID  []byte       // nil until ReadBuildID finds one
}

// A ReadFunc returns size bytes at an offset of a file. Fewer count as a failure.
type ReadFunc func(offset uint64, size int) ([]byte, error)

// Decode reads fixed-size ELF records at an offset into value.
func (read ReadFunc) Decode(offset uint64, value any) error {
	data, err := read(offset, binary.Size(value))
	if err == nil {
		_, err = binary.Decode(data, binary.LittleEndian, value)
	}
	return err
}

// ReadHeader reads the ELF header and the program headers.
func ReadHeader(read ReadFunc) (*Header, error) {
	h := new(Header)
	if err := read.Decode(0, &h.Header64); err != nil {
		return nil, err
	}
	if !IsELF(h.Ident[:]) || elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(h.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return nil, ErrNotELF
	}
	if h.Phnum > limits.Segments {
		return nil, ErrManySegments
	}
	h.Segments = make([]elf.Prog64, h.Phnum)
	if err := read.Decode(h.Phoff, h.Segments); err != nil {
		return nil, err
	}
	for _, segment := range h.Segments {
		if elf.ProgType(segment.Type) == elf.PT_LOAD {
			h.Loads = append(h.Loads, segment)
		}
	}
	return h, nil
}

// ReadFileHeader is ReadHeader for a file on disk, with its build id.
func ReadFileHeader(read ReadFunc) (*Header, error) {
	h, err := ReadHeader(read)
	if err == nil {
		h.readBuildID(func(note elf.Prog64, size int) []byte {
			notes, _ := read(note.Off, size)
			return notes
		})
	}
	return h, err
}

// ReadBuildID looks for the build id in the memory of a process that has loaded the file at start.
func (h *Header) ReadBuildID(start target.Addr, held func(target.Addr, int) []byte) {
	h.readBuildID(func(note elf.Prog64, size int) []byte { return held(h.Bias(start)+h.noteAddress(note), size) })
}

func (h *Header) readBuildID(read func(note elf.Prog64, size int) []byte) {
	unsearched := uint64(maxNoteBytes)
	h.BuildID = nil
	for _, segment := range h.Segments {
		if elf.ProgType(segment.Type) == elf.PT_NOTE && h.BuildID == nil {
			size := min(segment.Filesz, unsearched)
			unsearched -= size
			h.BuildID = BuildID(read(segment, int(size)), segment.Align)
		}
	}
}

// noteAddress returns the link-time address at which loading puts the bytes of a note segment.
func (h *Header) noteAddress(note elf.Prog64) target.Addr {
	for _, load := range h.Loads {
		if note.Off-load.Off < load.Filesz {
			return target.Addr(load.Vaddr + note.Off - load.Off)
		}
	}
	return target.Addr(note.Vaddr)
}

// BuildID returns the build id among notes, or nil.
func BuildID(notes []byte, align uint64) []byte {
	for note := range target.Notes(notes, align) {
		if note.Type == noteBuildID && note.Owner == "GNU" && len(note.Data) <= target.PageSize {
			return bytes.Clone(note.Data)
		}
	}
	return nil
}

// goBuildID returns Go's own id, which before 1.24 is the only one that its linker writes. It
// is hashes between slashes. Some build systems put a constant in its place, which tells nothing.
func goBuildID(notes []byte, align uint64) []byte {
	for note := range target.Notes(notes, align) {
		if note.Type == noteGoID && note.Owner == "Go" && bytes.ContainsRune(note.Data, '/') {
			return note.Data
		}
	}
	return nil
}

// Bias returns what loading adds to the file's addresses if it puts the first byte at start.
func (h *Header) Bias(start target.Addr) target.Addr {
	if len(h.Loads) == 0 {
		return start
	}
	return start - target.Addr(h.Loads[0].Vaddr-h.Loads[0].Off)
}

// LoadAt returns the loaded segment that holds a link-time address, or nil.
func (h *Header) LoadAt(addr uint64) *elf.Prog64 {
	for i := range h.Loads {
		if addr-h.Loads[i].Vaddr < h.Loads[i].Memsz {
			return &h.Loads[i]
		}
	}
	return nil
}

// Find returns the first segment of a type, or nil.
func (h *Header) Find(kind elf.ProgType) *elf.Prog64 {
	for i := range h.Segments {
		if elf.ProgType(h.Segments[i].Type) == kind {
			return &h.Segments[i]
		}
	}
	return nil
}

// HasFlag reports whether a segment has a permission. A nil one has none.
func HasFlag(segment *elf.Prog64, flag elf.ProgFlag) bool {
	return segment != nil && elf.ProgFlag(segment.Flags)&flag != 0
}

// IsELF reports whether a file that starts with these bytes is ELF.
func IsELF(start []byte) bool { return bytes.HasPrefix(start, []byte(elf.ELFMAG)) }
