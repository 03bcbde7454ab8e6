package object

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const (
	maxSectionSize   = 2 << 30
	maxMiniDebugInfo = 256 << 20
	zlibHeaderSize   = 2
	// A .zdebug section starts with this, and then its size in big-endian order.
	zdebugMagic      = "ZLIB"
	zdebugHeaderSize = len(zdebugMagic) + 8
)

// An unpacker decompresses a section only as far as it is read, since that
// takes longer than all the rest of a backtrace.
type unpacker struct {
	mu     sync.Mutex // shared with the prefetcher
	data   []byte     // its capacity is the whole size
	stream io.Reader  // nil once data is whole
	err    error
	size   int // of a compressed section, once unpacked
}

func newUnpacker(s *section, stored []byte) *unpacker {
	switch {
	case s.has(elf.SHF_COMPRESSED):
		var header elf.Chdr64
		n, err := binary.Decode(stored, binary.LittleEndian, &header)
		if err != nil {
			return &unpacker{err: err}
		}
		return decompress(elf.CompressionType(header.Type), stored[n:], header.Size)
	case s.zdebug && len(stored) >= zdebugHeaderSize && bytes.HasPrefix(stored, []byte(zdebugMagic)):
		return decompress(elf.COMPRESS_ZLIB, stored[zdebugHeaderSize:], binary.BigEndian.Uint64(stored[len(zdebugMagic):]))
	}
	return &unpacker{data: stored}
}

func decompress(method elf.CompressionType, packed []byte, size uint64) *unpacker {
	u := new(unpacker)
	switch {
	case size > maxSectionSize:
		u.err = fmt.Errorf("its %d bytes are over the limit of %d", size, maxSectionSize)
	case method == elf.COMPRESS_ZLIB:
		// The checksum at the end is of no use to a reader of prefixes.
		u.stream = flate.NewReader(bytes.NewReader(packed[min(zlibHeaderSize, len(packed)):]))
	case method == elf.COMPRESS_ZSTD:
		// Without concurrency the decoder has nothing to close.
		u.stream, u.err = zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1))
	default:
		u.err = fmt.Errorf("compression type %d is unknown", method)
	}
	if u.err == nil {
		u.data, u.size = make([]byte, 0, size), int(size)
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
func openMiniDebugInfo(name string, packed []byte) (*File, error) {
	stream, err := xz.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(stream, maxMiniDebugInfo))
	if err != nil {
		return nil, err
	}
	return NewFile(name, data)
}
