package core

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	zstdMagic = "\x28\xb5\x2f\xfd"
	xzMagic   = "\xfd7zXZ\x00"

	// maxUnpacked is the largest core that is unpacked. Most of a large core is
	// zeros, which take time but no disk.
	maxUnpacked = 1 << 40
	blockSize   = 1 << 20
	unpackJob   = "unpacking the core"
)

var errTooLarge = fmt.Errorf("the core unpacks to more than the limit of %d GiB; unpack it yourself first", maxUnpacked>>30)

// unpack replaces a compressed core by its contents, kept in a temporary file
// that has no name and so cannot be left behind.
func (p *Process) unpack() error {
	packed := bytes.NewReader(p.data)
	stream, err := decompress(p.data, packed)
	if stream == nil {
		return err
	}
	defer stream.Close()
	report := func(done int64) {
		if p.options.Progress != nil {
			p.options.Progress(unpackJob, done, packed.Size())
		}
	}
	defer report(packed.Size())

	file, err := os.CreateTemp("", "jitbt-core-")
	if err != nil {
		return scratchError(err)
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return scratchError(err)
	}
	// The decoder may take its last byte well before it gives its last.
	err = p.copyCore(file, stream, func() { report(min(packed.Size()-int64(packed.Len()), packed.Size()-1)) })
	if err != nil {
		return err
	}
	unmap(p.data)
	p.data, err = mapOpenFile(file)
	return err
}

// decompress returns the contents of packed, or nil if start does not show it
// to be compressed.
func decompress(start []byte, packed io.Reader) (io.ReadCloser, error) {
	switch {
	case bytes.HasPrefix(start, []byte(zstdMagic)):
		// With no goroutines, a fault on the mapped file reaches the caller's recover.
		decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case bytes.HasPrefix(start, []byte(xzMagic)):
		decoder, err := xz.NewReader(packed)
		if err != nil {
			return nil, errors.New(describeBreak(err))
		}
		return io.NopCloser(decoder), nil
	}
	return nil, nil
}

// copyCore writes as much of stream as can be unpacked, calling step after each block.
func (p *Process) copyCore(file *os.File, stream io.Reader, step func()) error {
	var block bytes.Buffer
	for size := int64(0); size <= maxUnpacked; step() {
		block.Reset()
		n, broken := io.CopyN(&block, stream, blockSize)
		if size == 0 {
			if err := checkStart(block.Bytes(), broken); err != nil {
				return err
			}
		}
		if err := writeSparse(file, block.Bytes(), size); err != nil {
			return scratchError(err)
		}
		size += n
		if broken != nil {
			if broken != io.EOF {
				p.warnf("%s", describeBreak(broken))
			}
			return nil
		}
	}
	return errTooLarge
}

// checkStart refuses a wrong file by its first block, before the rest is unpacked.
func checkStart(block []byte, broken error) error {
	if len(block) == 0 && broken == io.EOF {
		return errors.New("the compressed file is empty or cut short")
	}
	if len(block) == 0 {
		return errors.New(describeBreak(broken))
	}
	header, _, err := readCoreHeader(block)
	if errors.Is(err, errCutHeaders) {
		return nil // they may go on in the next block
	}
	if err == nil && header.fileSize() > maxUnpacked {
		return errTooLarge
	}
	return err
}

// writeSparse appends data to a file of the given size, with holes for pages of zeros.
func writeSparse(file *os.File, data []byte, size int64) error {
	var zeros [target.PageSize]byte
	run, end := 0, 0 // the pages that are still to be written
	flush := func() error {
		_, err := file.WriteAt(data[run:end], size+int64(run))
		return err
	}
	for page := range slices.Chunk(data, target.PageSize) {
		if bytes.Equal(page, zeros[:]) {
			if err := flush(); err != nil {
				return err
			}
			run = end + len(page)
		}
		end += len(page)
	}
	if err := flush(); err != nil {
		return err
	}
	return file.Truncate(size + int64(len(data)))
}

func describeBreak(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "the compressed file is cut short"
	}
	return fmt.Sprintf("the compressed file is damaged, so what it gives may be wrong: %v", err)
}

func scratchError(err error) error {
	return fmt.Errorf("cannot unpack the core (TMPDIR chooses where): %w", err)
}
