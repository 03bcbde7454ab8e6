package unwind

import (
	"cmp"

	"github.com/jitbt/jitbt/internal/limits"
)

// A Source is the text of a script, as its runtime keeps it. The calls of one script should
// share one, which must be comparable. It reads the process, so it holds for one stop.
type Source interface {
	// Text gives the whole script, up to MaxSource, or says why it cannot.
	Text() (SourceText, error)
}

// An EndingSource is a Source that can give its end without reading the rest.
type EndingSource interface {
	Source
	// Ending gives up to that many of the last characters.
	Ending(chars int) (string, error)
}

// MaxSource is the most characters of one script that are read.
const MaxSource = limits.Script

// SourceText is a script in UTF-8.
type SourceText struct {
	Text string
	// LineOffset counts the lines of its file before the script, and ColumnOffset the characters
	// before it in its first line. One that stands in a web page has both.
	LineOffset, ColumnOffset int
}

// A Position is a place in the source from which a script was generated.
type Position struct {
	Function, File string
	Line, Column   int
	// Source is nil unless the map holds the file's text.
	Source Source
}

// AsWritten returns the call at its Original place, if it has one, and by the name that it has there, if that is known.
func (c *Call) AsWritten() *Call {
	if c.Original == nil {
		return c
	}
	written, at := *c, c.Original
	written.Function, written.File, written.Line, written.Column = cmp.Or(at.Function, c.Function), at.File, at.Line, at.Column
	written.Source, written.Original, written.OnLongLine = at.Source, nil, false
	return &written
}

// NeedsColumn reports whether the line alone would not tell people where the call is.
func (c *Call) NeedsColumn() bool {
	return c.Line > 0 && c.Column > 0 && (c.OnLongLine || c.Column > LongLine)
}
