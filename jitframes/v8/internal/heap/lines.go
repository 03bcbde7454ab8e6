package heap

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/v8/internal/syntax"
)

// V8 lists a script's line ends only once something has asked for a line, so
// they are counted here, and no further than a frame needs.
const (
	lineBlock     = 1024 // characters
	blocksPerRead = 128
)

// A location is where V8's own traces say that a character is.
type location struct {
	line, column int
	onLongLine   bool
}

// locate finds the character at an offset.
func (s *Script) locate(offset int) (location, error) {
	if s.sourceErr != nil {
		return location{}, s.sourceErr
	}
	if offset < 0 || offset > s.source.length {
		return location{}, fmt.Errorf("position %d is outside the script", offset)
	}
	if at, known := s.located[offset]; known {
		return at, nil
	}
	r := s.heap.Reader()
	line := s.line(r, offset)
	start := s.lineStart(r, offset, line)
	at := location{line, offset - start + 1, s.isLongLine(r, start, offset)}
	if start == 0 {
		at.column += s.columnOffset
	}
	if r.Err() != nil {
		return location{}, r.Err()
	}
	if line < 1 {
		return location{}, fmt.Errorf("the script's line offset makes it %d", line)
	}
	at.column = max(at.column, 0)
	s.located[offset] = at
	return at, nil
}

func (s *Script) line(r Reader, offset int) int {
	block, width := offset/lineBlock, s.source.width
	for last := len(s.lines) - 1; last < block; last = len(s.lines) - 1 {
		blocks := min(block-last, blocksPerRead)
		chars := r.chars(s.source, last*lineBlock, blocks*lineBlock+1)
		if r.Err() != nil {
			return 0
		}
		for i := range blocks {
			s.lines = append(s.lines, s.lines[last+i]+countLineEnds(chars[i*lineBlock*width:], lineBlock, width))
		}
	}
	chars := r.chars(s.source, block*lineBlock, offset%lineBlock+1)
	if r.Err() != nil {
		return 0
	}
	return s.lines[block] + countLineEnds(chars, offset%lineBlock, width)
}

// lineStart returns the offset at which the line of another starts. It searches only the block that has the end of the line before.
func (s *Script) lineStart(r Reader, offset, line int) int {
	blocks, _ := slices.BinarySearch(s.lines, line)
	if blocks == 0 {
		return 0
	}
	from := (blocks - 1) * lineBlock
	n := min(offset-from, lineBlock)
	chars := r.chars(s.source, from, n+1)
	for i := n - 1; i >= 0 && r.Err() == nil; i-- {
		if endsLine(chars, i, s.source.width) {
			return from + i + 1
		}
	}
	r.Failf("the script's text has changed")
	return 0
}

// isLongLine looks on from an offset in the line that has this start.
func (s *Script) isLongLine(r Reader, start, offset int) bool {
	lacking, width := unwind.LongLine+1-(offset-start), s.source.width
	if lacking <= 0 {
		return true
	}
	chars := r.chars(s.source, offset, lacking)
	for i := range len(chars) / width {
		if syntax.IsLineEnd(charAt(chars, i, width)) {
			return false
		}
	}
	return len(chars)/width == lacking
}

func charAt(chars []byte, i, width int) rune {
	if width == 1 {
		return rune(chars[i])
	}
	return rune(binary.LittleEndian.Uint16(chars[2*i:]))
}

// endsLine looks at the next character too if there is one, as CR LF ends a line only at the LF.
func endsLine(chars []byte, i, width int) bool {
	c := charAt(chars, i, width)
	return syntax.IsLineEnd(c) && (c != '\r' || (i+1)*width == len(chars) || charAt(chars, i+1, width) != '\n')
}

// countLineEnds counts in the first n characters, as endsLine does.
func countLineEnds(chars []byte, n, width int) (count int) {
	if width == 1 {
		withNext := chars[:min(n+1, len(chars))]
		if count = bytes.Count(chars[:n], []byte("\r")); count > 0 {
			count -= bytes.Count(withNext, []byte("\r\n"))
		}
		return count + bytes.Count(chars[:n], []byte("\n"))
	}
	for i := range n {
		if c := charAt(chars, i, width); (c <= '\r' || c >= '\u2028') && endsLine(chars, i, width) {
			count++
		}
	}
	return count
}
