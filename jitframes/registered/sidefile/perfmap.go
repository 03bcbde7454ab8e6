package sidefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

var perfMapFormat = &format{name: "perf map", flag: "--perf-map", maxSize: limits.PerfMap, newTable: func() table { return new(perfMap) }}

const (
	byteOrderMark = "\ufeff"
)

// A perfMap holds lines of "START SIZE NAME", with both numbers in hexadecimal.
type perfMap struct {
	ranges index[string]
	// unended is the last line, while it lacks its line end.
	unended mapLine

	lines, badLines, firstBad int
}

type mapLine struct {
	start, size target.Addr
	name        string
}

func (m *perfMap) read(r io.Reader) (done int64, err error) {
	lines := bufio.NewReaderSize(r, limits.PerfMapLine)
	if start, _ := lines.Peek(len(jitdumpMagic)); m.lines == 0 && string(start) == jitdumpMagic {
		return 0, errors.New("it is a jitdump: name it with --jitdump")
	}
	for {
		text, err := lines.ReadSlice('\n')
		switch err {
		case nil:
		case io.EOF:
			if m.lines == 0 && bytes.ContainsRune(bytes.TrimSpace(text), '\r') {
				return done, errors.New("its lines end in CR alone, not in LF or CRLF")
			}
			m.unended, _ = parseLine(text)
			return done, nil
		case bufio.ErrBufferFull:
			return done, fmt.Errorf("line %d is longer than the limit of %d bytes", m.lines+1, limits.PerfMapLine)
		default:
			return done, err
		}
		if err := m.addLine(text); err != nil {
			return done, err
		}
		done += int64(len(text))
	}
}

func (m *perfMap) addLine(text []byte) error {
	m.lines++
	line, ok := parseLine(text)
	if line.name != "" {
		return m.ranges.add(line.start, line.size, line.name, len(line.name))
	}
	if !ok {
		if m.badLines++; m.badLines == 1 {
			m.firstBad = m.lines
		}
	}
	return nil
}

// parseLine gives the zero mapLine for a blank line, and for a bad one.
func parseLine(text []byte) (line mapLine, ok bool) {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark)))
	start, rest, startOK := cutHex(text)
	size, name, sizeOK := cutHex(rest)
	if !startOK || !sizeOK {
		return mapLine{}, len(text) == 0
	}
	return mapLine{start, size, string(name)}, true
}

// cutHex takes a number and the blanks that must follow it.
func cutHex(text []byte) (value target.Addr, rest []byte, ok bool) {
	if len(text) > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X') {
		text = text[2:]
	}
	for i, c := range text {
		if c == ' ' || c == '\t' {
			number, err := strconv.ParseUint(string(text[:i]), 16, 64)
			return target.Addr(number), bytes.TrimSpace(text[i:]), err == nil
		}
	}
	return 0, nil, false
}

func (m *perfMap) lookup(pc target.Addr) (match, bool) {
	call := unwind.Generated
	var start, size target.Addr
	if last := m.unended; last.start <= pc && pc-last.start < last.size {
		call.Function = last.name
		call.Doubt(unwind.Name, unwind.Caveatf("name may be cut short"))
	} else if found := m.ranges.find(pc); found != nil {
		call.Function, start, size = found.value, found.start, found.size
	}
	return match{call: call, start: start, end: start + size}, call.Function != ""
}

func (m *perfMap) count() int {
	if m.unended.name != "" {
		return int(m.ranges.count) + 1
	}
	return int(m.ranges.count)
}

func (m *perfMap) writer() int { return 0 }

func (m *perfMap) arch() *target.Arch { return nil }

func (m *perfMap) flaw() string {
	if m.badLines == 0 {
		return ""
	}
	flaw := fmt.Sprintf(`line %d is not "START SIZE NAME" in UTF-8, with hexadecimal numbers`, m.firstBad)
	if m.badLines > 1 {
		flaw += fmt.Sprintf(" (%d such lines in all)", m.badLines)
	}
	return flaw
}
