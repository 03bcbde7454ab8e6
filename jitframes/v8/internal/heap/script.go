package heap

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
)

const (
	evalFlag = 1 // of a Script's flags

	// V8 lists a script's line ends only once something has asked for a line, so
	// they are counted here, and no further than a frame needs.
	lineBlock     = 1024 // characters
	blocksPerRead = 128
)

// A Script is one source text.
type Script struct {
	File    string
	FileErr error

	heap   *Heap
	object addr
	isEval bool
	// flagsErr says why isEval is unknown.
	flagsErr  error
	source    charRun
	sourceErr error
	// lines has the line on which each block starts.
	lines []int
}

// Script reads a Script object. Each part of it may fail by itself.
func (h *Heap) Script(object addr) *Script {
	return h.scripts.Get(h.Space.Mem, object, func() *Script {
		l, r := &h.Layout.Script, h.Reader()
		s := &Script{heap: h, object: object, lines: []int{1}}
		s.flagsErr = r.check(func() { s.isEval = l.Flags.Known() && r.Smi(r.Field(object, l.Flags))&evalFlag != 0 })

		// A "//# sourceURL" comment makes the text a file of its own.
		var url, file string
		urlErr := r.check(func() {
			if l.SourceURL.Known() {
				url = r.optionalName(r.Field(object, l.SourceURL))
			}
		})
		if s.FileErr = r.check(func() { file = cmp.Or(url, r.optionalName(r.Field(object, l.Name)), "<anonymous>") }); s.FileErr == nil {
			s.File = file
		}

		r.Reset()
		s.sourceErr = r.check(func() {
			if url == "" {
				s.lines[0] += r.Smi(r.Field(object, l.LineOffset))
			}
			s.source = r.flat(r.Field(object, l.Source))
		})
		if s.lines[0] != 1 {
			s.sourceErr = cmp.Or(urlErr, s.sourceErr)
		}
		return s
	})
}

// HasSource reports whether there is any text. The script of a WebAssembly module has none.
func (s *Script) HasSource() bool { return s.source.length > 0 }

var loopKeyword = regexp.MustCompile(`^(for|while|do)[^\w$]`)

// StartsLoop reports whether a loop's keyword is at an offset, which must be within the script.
func (s *Script) StartsLoop(offset int) bool {
	return loopKeyword.MatchString(s.heap.Reader().excerpt(s.source, offset, len("while(")))
}

// line returns the line of the character at an offset.
func (s *Script) line(offset int) (int, error) {
	if s.sourceErr != nil {
		return 0, s.sourceErr
	}
	if offset < 0 || offset > s.source.length {
		return 0, fmt.Errorf("position %d is outside the script", offset)
	}
	r, block, width := s.heap.Reader(), offset/lineBlock, s.source.width
	for last := len(s.lines) - 1; last < block; last = len(s.lines) - 1 {
		blocks := min(block-last, blocksPerRead)
		chars := r.chars(s.source, last*lineBlock, blocks*lineBlock+1)
		if r.Err() != nil {
			return 0, r.Err()
		}
		for i := range blocks {
			s.lines = append(s.lines, s.lines[last+i]+countLineEnds(chars[i*lineBlock*width:], lineBlock, width))
		}
	}
	chars := r.chars(s.source, block*lineBlock, offset%lineBlock+1)
	if r.Err() != nil {
		return 0, r.Err()
	}
	line := s.lines[block] + countLineEnds(chars, offset%lineBlock, width)
	if line < 1 {
		return 0, fmt.Errorf("the script's line offset makes it %d", line)
	}
	return line, nil
}

// countLineEnds counts in the first n characters. It looks at one more if there
// is one, as CR LF ends a line only at the LF.
func countLineEnds(chars []byte, n, width int) (count int) {
	if width == 1 {
		withNext := chars[:min(n+1, len(chars))]
		if count = bytes.Count(chars[:n], []byte("\r")); count > 0 {
			count -= bytes.Count(withNext, []byte("\r\n"))
		}
		return count + bytes.Count(chars[:n], []byte("\n"))
	}
	for i := 0; i < 2*n; i += 2 {
		c := rune(binary.LittleEndian.Uint16(chars[i:]))
		if c > '\r' && c < '\u2028' {
			continue
		}
		if isLineTerminator(c) && !bytes.HasPrefix(chars[i:], []byte("\r\x00\n\x00")) {
			count++
		}
	}
	return count
}

func isLineTerminator(c rune) bool { return c == '\n' || c == '\r' || c == '\u2028' || c == '\u2029' }
