package object

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/flate"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/unpack"
)

const (
	zlibHeaderSize = 2
	// A .zdebug section starts with this, and then its size in big-endian order.
	zdebugMagic      = "ZLIB"
	zdebugHeaderSize = len(zdebugMagic) + 8
)

// excessInUse is how far all open files have unpacked beyond limits.SectionRatio. It
// is shared, or each of many small files could take as much.
var excessInUse atomic.Int64

// An excess is one file's part of excessInUse.
type excess int64

// admit fails if packed bytes may not unpack to size, when they had already grown to old.
func (e *excess) admit(packed, old, size int) error {
	more := int64(max(size-max(old, packed*limits.SectionRatio), 0))
	if excessInUse.Add(more) > limits.SectionsExcess && more > 0 {
		excessInUse.Add(-more)
		return fmt.Errorf("its %d bytes unpack to more than the limit of %d times as many", packed, limits.SectionRatio)
	}
	*e += excess(more)
	return nil
}

func (e *excess) release() {
	excessInUse.Add(-int64(*e))
	*e = 0
}

// An unpacker decompresses a section only as far as it is read, since that
// takes longer than all the rest of a backtrace.
type unpacker struct {
	mu     sync.Mutex // shared with the prefetcher
	data   []byte     // its capacity is the whole size
	stream io.Reader  // nil once data is whole
	err    error
	size   int // of a compressed section, once unpacked
}

func (f *File) newUnpacker(s *section) *unpacker {
	switch stored := f.stored(&s.Section64); {
	case s.has(elf.SHF_ALLOC): // what is loaded is never compressed
		return &unpacker{data: stored}
	case s.has(elf.SHF_COMPRESSED):
		var header elf.Chdr64
		n, err := binary.Decode(stored, binary.LittleEndian, &header)
		if err != nil {
			return &unpacker{err: err}
		}
		return f.decompress(elf.CompressionType(header.Type), stored[n:], header.Size)
	case s.zdebug && len(stored) >= zdebugHeaderSize && bytes.HasPrefix(stored, []byte(zdebugMagic)):
		return f.decompress(elf.COMPRESS_ZLIB, stored[zdebugHeaderSize:], binary.BigEndian.Uint64(stored[len(zdebugMagic):]))
	default:
		return &unpacker{data: stored}
	}
}

func (f *File) decompress(method elf.CompressionType, packed []byte, size uint64) *unpacker {
	if size > limits.UnpackedSection {
		return &unpacker{err: fmt.Errorf("its %d bytes are over the limit of %s", size, limits.Size(limits.UnpackedSection))}
	}
	u := &unpacker{err: f.excess.admit(len(packed), 0, int(size))}
	switch {
	case u.err != nil:
	case method == elf.COMPRESS_ZLIB:
		// The checksum at the end is of no use to a reader of prefixes.
		u.stream = flate.NewReader(bytes.NewReader(packed[min(zlibHeaderSize, len(packed)):]))
	case method == elf.COMPRESS_ZSTD:
		u.stream, u.err = unpack.Zstd.Open(bytes.NewReader(packed))
	default:
		u.err = fmt.Errorf("compression type %d is unknown", method)
	}
	if u.err == nil {
		u.err = limits.Allocate(int(size), func() { u.data, u.size = make([]byte, 0, size), int(size) })
	}
	if u.err != nil {
		u.stream = nil
	}
	return u
}

func (u *unpacker) failure() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.err
}

func (u *unpacker) prefix(size int) []byte {
	u.mu.Lock()
	defer u.mu.Unlock()
	if size = min(size, cap(u.data)); size > len(u.data) && u.err == nil {
		var n int
		n, u.err = io.ReadAtLeast(u.stream, u.data[len(u.data):cap(u.data)], size-len(u.data))
		u.data = u.data[:len(u.data)+n]
	}
	if u.err != nil {
		return nil
	}
	if len(u.data) == cap(u.data) {
		u.stream = nil
	}
	return slices.Clip(u.data)
}

// openMiniDebugInfo unpacks the ELF file in which some distributions keep the
// symbols that .dynsym lacks.
func (f *File) openMiniDebugInfo(packed []byte) (*File, error) {
	const usualRatio = 8
	stream, err := unpack.XZ.Open(bytes.NewReader(packed))
	var data []byte
	for err == nil { // xz does not say the size beforehand
		size := min(max(2*len(data), usualRatio*len(packed), 1), limits.MiniDebugInfo+1)
		if size == len(data) {
			return nil, fmt.Errorf("it unpacks to more than the limit of %s", limits.Size(limits.MiniDebugInfo))
		}
		if err = f.excess.admit(len(packed), len(data), size); err == nil {
			err = limits.Allocate(size, func() { data = append(make([]byte, 0, size), data...) })
		}
		for n := 0; err == nil && len(data) < size; data = data[:len(data)+n] {
			n, err = stream.Read(data[len(data):size])
		}
	}
	if err != io.EOF {
		return nil, err
	}
	return newFile(f.Path, data)
}
