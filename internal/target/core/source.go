package core

import (
	"io"
	"math"

	"github.com/jitbt/jitbt/internal/target"
)

// A source is the core, or a file that stands in for memory. It is read and not
// mapped, as a core may be far larger than a capped address space.
type source struct {
	io.ReaderAt
	size uint64
}

func openSource(path string) (*source, error) {
	file, err := target.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	return &source{file, uint64(info.Size())}, nil
}

func (s *source) close() {
	if s == nil {
		return
	}
	if file, ok := s.ReaderAt.(io.Closer); ok {
		file.Close()
	}
}

// part returns as much of a range as s has.
func (s *source) part(offset, size uint64) *io.SectionReader {
	offset = min(offset, s.size)
	return io.NewSectionReader(s.ReaderAt, int64(offset), int64(min(size, s.size-offset)))
}

// bytes reads as much of a range as s has. The caller bounds size.
func (s *source) bytes(offset, size uint64) []byte {
	return firstBytes(s.part(offset, size), math.MaxInt)
}

// firstBytes reads up to size bytes, or fewer if the file has shrunk.
func firstBytes(part *io.SectionReader, size int) []byte {
	data := make([]byte, min(part.Size(), int64(size)))
	n, _ := part.ReadAt(data, 0)
	return data[:n]
}
