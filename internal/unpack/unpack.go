// Package unpack opens zstd, xz, lz4 and gzip streams within the limits on memory. A stream
// names the size of its window, which a decoder allocates before it gives a byte.
package unpack

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/therootcompany/xz"

	"github.com/jitbt/jitbt/internal/limits"
)

// usualWindow is enough for the default levels of both tools.
const usualWindow = 8 << 20

var errWindow = fmt.Errorf("its window is over the limit of %s", limits.Size(limits.Window))

// A Format is a way of compressing.
type Format struct {
	magic string
	open  func(packed io.Reader, window int) (io.Reader, error)
	// windows is how many times its window a decoder allocates.
	windows int
}

// The formats. No decoder has a goroutine, or anything to close.
var (
	Zstd = Format{"\x28\xb5\x2f\xfd", openZstd, 2}
	XZ   = Format{"\xfd7zXZ\x00", openXZ, 1}

	formats = []Format{
		Zstd, XZ,
		{"\x04\x22\x4d\x18", openLZ4, 2},
		{"\x02\x21\x4c\x18", openLZ4, 2}, // of "lz4 -l"
		{"\x1f\x8b\x08", openGzip, 0},
	}
)

// StartSize is how much of a file Identify needs.
const StartSize = 4096

// Identify returns the format of a file that starts with these bytes, if it is compressed.
func Identify(start []byte) (Format, bool) {
	// zstd and lz4 share frames that a decoder skips. pzstd starts with one.
	const skippable, variants, frameHeader = 0x184d2a50, 0xf, 8
	skipped := false
	for len(start) >= frameHeader && binary.LittleEndian.Uint32(start)&^variants == skippable {
		size := frameHeader + uint64(binary.LittleEndian.Uint32(start[4:]))
		start, skipped = start[min(size, uint64(len(start))):], true
	}
	for _, format := range formats {
		if bytes.HasPrefix(start, []byte(format.magic)) {
			return format, true
		}
	}
	return Zstd, skipped
}

func openLZ4(packed io.Reader, _ int) (io.Reader, error) { return lz4.NewReader(packed), nil }

func openGzip(packed io.Reader, _ int) (io.Reader, error) { return gzip.NewReader(packed) }

func openZstd(packed io.Reader, window int) (io.Reader, error) {
	// To save memory the decoder would move its whole window after each megabyte.
	return zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxMemory(uint64(window)))
}

func openXZ(packed io.Reader, window int) (io.Reader, error) {
	return xz.NewReader(packed, uint32(window))
}

// Open returns the contents of packed. It fails only for the limits: damage shows in
// reading. A later part of the stream may not have a larger window than the first.
func (f Format) Open(packed io.ReadSeeker) (io.Reader, error) {
	for window := usualWindow; window <= limits.Window; window *= 2 {
		s := new(stream)
		buffered := bufio.NewReader(s)
		err := limits.Allocate(f.windows*window, func() {
			if _, s.err = packed.Seek(0, io.SeekStart); s.err == nil {
				s.decoder, s.err = f.open(packed, window)
			}
			_, _ = buffered.Peek(1) // the decoder now has its window, or s has an error
		})
		if err != nil {
			return nil, err
		}
		if !errors.Is(s.err, zstd.ErrWindowSizeExceeded) && !errors.Is(s.err, zstd.ErrDecoderSizeExceeded) && !errors.Is(s.err, xz.ErrMemlimit) {
			return buffered, nil
		}
	}
	return nil, errWindow
}

// A stream keeps a decoder's first error, and has one name for a cut.
type stream struct {
	decoder io.Reader
	err     error
}

func (s *stream) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.decoder.Read(p)
	}
	if errors.Is(s.err, xz.ErrBuf) {
		s.err = io.ErrUnexpectedEOF
	}
	return n, s.err
}
