package main

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/engine"
)

const pieceSize = 1 << 20

// A longText is handed to the shim in pieces as it is written. The text of a
// million frames is large, and each step on the way to gdb copies what it is given.
type longText struct {
	pipe   *io.PipeReader
	unread *bufio.Reader
}

type piece struct {
	Text string `json:"text"`
	More bool   `json:"more"`
}

// start drops what is left of the last text. write must not read the process.
func (l *longText) start(write func(io.Writer) error) (piece, error) {
	if l.pipe != nil {
		l.pipe.Close()
	}
	reader, writer := io.Pipe()
	l.pipe, l.unread = reader, bufio.NewReader(reader)
	go func() { writer.CloseWithError(engine.Guard(func() error { return write(writer) })) }()
	return l.next()
}

func (l *longText) next() (piece, error) {
	var text strings.Builder
	_, err := io.CopyN(&text, l.unread, pieceSize)
	if err == nil && text.String()[pieceSize-1] >= utf8.RuneSelf { // perhaps within a character
		var rest string
		rest, err = l.unread.ReadString('\n')
		text.WriteString(rest)
	}
	if errors.Is(err, io.EOF) {
		return piece{Text: text.String()}, nil
	}
	return piece{text.String(), true}, err
}
