package core

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unpack"
)

const (
	blockSize = 1 << 20
	unpackJob = "unpacking the core"
)

func overLimit(what string) error { return fmt.Errorf("%s; unpack it yourself first", what) }

// scratchFile returns a temporary file that has no name, and so cannot be left behind.
func scratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "jitbt-core-")
	if err != nil {
		return nil, scratchError(err)
	}
	if err = os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, scratchError(err)
	}
	return file, nil
}

// unpack replaces a compressed core by its contents.
func (p *Process) unpack() error {
	format, packed := unpack.Identify(p.core.bytes(0, unpack.StartSize))
	if !packed {
		return nil
	}
	u := &unpacking{packed: p.core.part(0, p.core.size), progress: p.options.Progress}
	var err error
	if u.stream, err = format.Open(u.packed); err != nil {
		return overLimit(err.Error())
	}
	defer u.finish()

	if u.file, err = scratchFile(); err != nil {
		return err
	}
	err = u.run()
	if u.broken != nil && u.broken != io.EOF {
		p.warnf("%s", describeBreak(u.broken))
	}
	p.core.close()
	p.core = &source{u.file, uint64(u.size)}
	return err
}

// An unpacking copies a stream into a file, as far as it is read.
type unpacking struct {
	packed   *io.SectionReader // that stream comes from; nil if stream is only copied
	stream   io.Reader
	progress target.Progress
	file     *os.File

	block         bytes.Buffer
	size, written int64 // of the file, and of its pages that take disk
	broken        error // what ended the stream
	err           error // what ended the copying
}

// run unpacks the headers, so that a wrong file is refused at once, and then only what they describe.
func (u *unpacking) run() error {
	header, _, err := readCoreHeader(&source{u, limits.UnpackedCore})
	switch {
	case u.err != nil:
		return u.err
	case u.packed == nil && err != nil:
		return err
	case u.size == 0 && u.broken == io.EOF:
		return errors.New("the compressed file is empty or cut short")
	case u.size == 0 && u.broken != nil:
		return errors.New(describeBreak(u.broken))
	case err != nil:
		return err
	case u.packed == nil && fileSize(header) > limits.UnpackedCore:
		return fmt.Errorf("the core has more than the limit of %s for a pipe; save it to a file first", limits.Size(limits.UnpackedCore))
	case fileSize(header) > limits.UnpackedCore:
		return overLimit("the core unpacks to more than the limit of " + limits.Size(limits.UnpackedCore))
	case u.packed != nil && fileSize(header) > uint64(limits.UnpackedRatio*u.packed.Size()+limits.UnpackedExcess):
		// Zeros take no disk, but a few megabytes of them would take many minutes.
		return overLimit(fmt.Sprintf("the core unpacks to more than the limit of %d times its size and %s", limits.UnpackedRatio, limits.Size(limits.UnpackedExcess)))
	}
	// Asking for one byte more has the stream's checksum checked.
	u.extend(int64(fileSize(header)) + 1)
	return u.err
}

// ReadAt serves the headers, which both writers put at the very start.
func (u *unpacking) ReadAt(p []byte, offset int64) (int, error) {
	if offset > u.size+blockSize {
		return 0, io.EOF
	}
	u.extend(offset + int64(len(p)))
	return u.file.ReadAt(p, offset)
}

func (u *unpacking) extend(size int64) {
	for u.size < size && u.broken == nil && u.err == nil {
		u.block.Reset()
		_, u.broken = io.CopyN(&u.block, u.stream, blockSize)
		u.err = u.store(u.block.Bytes())
		u.report()
	}
}

func (u *unpacking) store(block []byte) error {
	if u.packed != nil && u.written > limits.CoreRatio*u.packed.Size()+limits.CoreExcess {
		return overLimit(fmt.Sprintf("the core needs more disk than the limit of %d times its size and %s", limits.CoreRatio, limits.Size(limits.CoreExcess)))
	}
	var disk unix.Statfs_t
	if unix.Fstatfs(int(u.file.Fd()), &disk) == nil && disk.Blocks > 0 && u.written > 0 && disk.Bavail*uint64(disk.Bsize) < limits.DiskReserve {
		return scratchError(fmt.Errorf("less than %s of disk is left", limits.Size(limits.DiskReserve)))
	}
	written, err := writeSparse(u.file, block, u.size)
	if err != nil {
		return scratchError(err)
	}
	u.size, u.written = u.size+int64(len(block)), u.written+written
	return nil
}

func (u *unpacking) report() {
	switch {
	case u.progress == nil:
	case u.packed == nil:
		u.progress(copyJob, u.size, 0)
	default:
		// The decoder may take its last byte well before it gives its last.
		taken, _ := u.packed.Seek(0, io.SeekCurrent)
		u.progress(unpackJob, min(taken, u.packed.Size()-1), u.packed.Size())
	}
}

func (u *unpacking) finish() {
	switch {
	case u.progress == nil:
	case u.packed == nil:
		u.progress(copyJob, u.size, u.size)
	default:
		u.progress(unpackJob, u.packed.Size(), u.packed.Size())
	}
}

// writeSparse appends data to a file of the given size, with holes for pages of zeros.
func writeSparse(file *os.File, data []byte, size int64) (written int64, err error) {
	var zeros [target.PageSize]byte
	run, end := 0, 0 // the pages that are still to be written
	flush := func() error {
		n, err := file.WriteAt(data[run:end], size+int64(run))
		written += int64(n)
		return err
	}
	for page := range slices.Chunk(data, target.PageSize) {
		if bytes.Equal(page, zeros[:]) {
			if err := flush(); err != nil {
				return written, err
			}
			run = end + len(page)
		}
		end += len(page)
	}
	if err := flush(); err != nil {
		return written, err
	}
	return written, file.Truncate(size + int64(len(data)))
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
