package v8

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// V8 lists a script's line ends only once something has asked for a line, so
// they are counted here, and no further than a frame needs.
const (
	lineBlock     = 1024 // characters
	blocksPerRead = 128
)

// A lineIndex holds how many lines end in a source up to the end of each block.
type lineIndex []int

// before returns how many lines end before a block, which the index must reach.
func (index lineIndex) before(block int) int {
	if block == 0 {
		return 0
	}
	return index[block-1]
}

// lineAt returns the line of the character at an offset in a script.
func (r *runtime) lineAt(s *script, offset int) (int, error) {
	if s.sourceErr != nil {
		return 0, s.sourceErr
	}
	if offset < 0 || offset > s.source.length {
		return 0, fmt.Errorf("position %d is outside the script", offset)
	}
	h, block, width := r.heap(), offset/lineBlock, s.source.width
	for len(s.lines) < block {
		blocks := min(block-len(s.lines), blocksPerRead)
		chars := h.chars(s.source, len(s.lines)*lineBlock, blocks*lineBlock+1)
		if h.Err() != nil {
			return 0, h.Err()
		}
		for i := range blocks {
			ends := countLineEnds(chars[i*lineBlock*width:], lineBlock, width)
			s.lines = append(s.lines, s.lines.before(len(s.lines))+ends)
		}
	}
	chars := h.chars(s.source, block*lineBlock, offset%lineBlock+1)
	if h.Err() != nil {
		return 0, h.Err()
	}
	line := s.firstLine + s.lines.before(block) + countLineEnds(chars, offset%lineBlock, width)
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
