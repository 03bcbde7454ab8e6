// Package listing finds a script's file as gdb finds a source file, and shows its lines.
package listing

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A Text is a script, cut into lines.
type Text struct {
	lines []string
	// first is the number of lines[0], which starts after columnOffset characters of its file's line.
	first, columnOffset int
}

// New cuts a script where its language does. JavaScript has two line breaks of its own.
func New(source unwind.SourceText, isJavaScript bool) *Text {
	breaks := []string{"\r\n", "\r"}
	if isJavaScript {
		breaks = append(breaks, "\u2028", "\u2029")
	}
	text := strings.TrimPrefix(source.Text, "\uFEFF")
	for _, lineBreak := range breaks {
		text = strings.ReplaceAll(text, lineBreak, "\n")
	}
	return &Text{strings.Split(strings.TrimSuffix(text, "\n"), "\n"), source.LineOffset + 1, source.ColumnOffset}
}

// Range returns the numbers of the first line and the last.
func (t *Text) Range() (first, last int) { return t.first, t.first + len(t.lines) - 1 }

// Raw gives a line as it is, or nothing if there is none of that number.
func (t *Text) Raw(number int) string {
	if first, last := t.Range(); number < first || number > last {
		return ""
	}
	return t.lines[number-t.first]
}

// Holds reports whether a file has a script's lines at their places. Only ASCII counts, as the file may be in any encoding.
func (t *Text) Holds(script *Text) bool {
	ascii := func(char rune) rune {
		if char > unicode.MaxASCII {
			return -1
		}
		return char
	}
	for i, line := range script.lines {
		inFile := t.Raw(script.first + i)
		if inFile != line {
			inFile, line = strings.Map(ascii, inFile), strings.Map(ascii, line)
		}
		// A script in a web page shares its first and last lines with the tags.
		if isAtEnd := i == 0 || i == len(script.lines)-1; inFile != line && !(isAtEnd && strings.Contains(inFile, line)) {
			return false
		}
	}
	return true
}

// Line gives a line that is safe for a terminal. Of a long one it keeps the part around
// a column, which counts UTF-16 units from one, or is zero for the start.
func (t *Text) Line(number, column int) (line string, exists bool) {
	if first, last := t.Range(); number < first || number > last {
		return "", false
	}
	if number == t.first {
		column -= t.columnOffset
	}
	pieces := strings.Split(around(t.lines[number-t.first], column), "\t")
	for i, piece := range pieces {
		pieces[i] = report.Escape(piece)
	}
	return strings.Join(pieces, "\t"), true
}

// around marks what it leaves out with dots.
func around(line string, column int) string {
	const before = unwind.LongLine / 4
	start, end, units := 0, len(line), 0
	from := max(0, column-1-before)
	for at, char := range line {
		if units <= from {
			start = at
		}
		if units += utf16.RuneLen(char); units > from+unwind.LongLine {
			end = at
			break
		}
	}
	if end == len(line) && units <= unwind.LongLine {
		return line
	}
	shown := line[start:end]
	if start > 0 {
		shown = "..." + shown
	}
	if end < len(line) {
		shown += "..."
	}
	return shown
}
