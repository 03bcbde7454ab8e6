package core

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/jitbt/jitbt/internal/unpack"
)

const copyJob = "reading the core"

// Read is Open for a core that comes as a stream. The current folder stands for the core's.
func Read(stream io.Reader, options Options) (*Process, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	p := &Process{options: options, folder: ".", core: asSource(stream)}
	var err error
	if p.core == nil {
		err = p.spool(stream)
	}
	if err == nil {
		err = p.load()
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// asSource returns the rest of a stream that is a regular file, and so needs no copy, or nil.
func asSource(stream io.Reader) *source {
	file, ok := stream.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	at, unseekable := file.Seek(0, io.SeekCurrent)
	if err != nil || unseekable != nil || !info.Mode().IsRegular() {
		return nil
	}
	size := max(info.Size()-at, 0)
	return &source{io.NewSectionReader(file, at, size), uint64(size)}
}

// spool copies a stream into a temporary file. A compressed one is copied as it is,
// since the limits on unpacking depend on its size.
func (p *Process) spool(stream io.Reader) error {
	buffered := bufio.NewReaderSize(stream, unpack.StartSize)
	start, err := buffered.Peek(unpack.StartSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot read the core: %w", err)
	}
	u := &unpacking{stream: buffered, progress: p.options.Progress}
	if u.file, err = scratchFile(); err != nil {
		return err
	}
	if _, packed := unpack.Identify(start); packed {
		u.extend(math.MaxInt64)
	} else {
		err = u.run()
	}
	u.finish()
	p.core = &source{u.file, uint64(u.size)}
	if u.broken != nil && u.broken != io.EOF {
		return fmt.Errorf("cannot read the core: %w", u.broken)
	}
	if u.err != nil {
		return u.err
	}
	return err
}
