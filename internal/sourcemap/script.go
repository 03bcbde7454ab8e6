package sourcemap

import (
	"errors"
	"strings"
	"unicode/utf16"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/listing"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A script is a generated one, with its map.
type script struct {
	*Map
	text *listing.Text
	// start is where the script stands in its file. The map knows nothing of that.
	start point
	// names is by the place of a function's parameters.
	names map[point]string
}

func (s *script) pointOf(line, column int) point {
	at := point{int32(line-1) - s.start.line, int32(column - 1)}
	if at.line == 0 {
		at.column -= s.start.column
	}
	return at
}

// original returns nil for a call in code that is not mapped.
func (s *script) original(call *unwind.Call) *unwind.Position {
	found := s.find(s.pointOf(call.Line, call.Column))
	if found == nil {
		return nil
	}
	file := s.sources[found.source]
	position := &unwind.Position{File: file.path, Line: int(found.original.line) + 1, Column: int(found.original.column) + 1}
	if file.content != nil {
		position.Source = file
	}
	if call.Parameters.Line > 0 && call.Function != "" {
		at := s.pointOf(call.Parameters.Line, call.Parameters.Column)
		if _, known := s.names[at]; !known {
			s.names[at] = s.nameOf(call.Function, at)
		}
		position.Function = s.names[at]
	}
	return position
}

func (s *source) Text() (unwind.SourceText, error) {
	if s.content == nil {
		return unwind.SourceText{}, errors.New("the source map does not hold the file")
	}
	return unwind.SourceText{Text: *s.content}, nil
}

const identifier = `[\p{L}\p{Nl}$_#][\p{L}\p{Nl}\p{Mn}\p{Mc}\p{Nd}\p{Pc}$]*`

var (
	// declared matches what comes before the parameters of "function f(", "f(", "f=function(", "f:(" or "f=async(".
	declared = lazy.Regexp(`(` + identifier + `)\s*(?:[=:]\s*(?:async\s*)?(?:function\s*\*?\s*)?)?$`)
	// class matches "class C" and "C=class".
	class        = lazy.Regexp(`(` + identifier + `)\s*=\s*class\s*(?:\{|extends\b)|\bclass\s+(` + identifier + `)`)
	firstWord    = lazy.Regexp(`^` + identifier)
	lastWord     = lazy.Regexp(identifier + `$`)
	notFunctions = map[string]bool{"function": true, "class": true, "async": true, "get": true, "set": true, "static": true, "export": true}
)

// How far before its parameters a function's name, and a constructor's class, are looked for.
const (
	nameReach  = 256
	classReach = 1 << 16
)

// nameOf returns the original name of the function whose parameters start at a place, or nothing. It maps the word
// that declares the function. The word by which it was called, which node falls back on, may be any variable's.
func (s *script) nameOf(generated string, parameters point) string {
	word := lastWord().FindString(generated) // of "Cart.add" or "get total"
	before := prefix(s.text.Raw(int(parameters.line)+1), parameters.column)
	start := -1
	near := max(0, len(before)-nameReach)
	if match := declared().FindStringSubmatchIndex(before[near:]); match != nil {
		switch before[near+match[2] : near+match[3]] {
		case word:
			start = near + match[2]
		case "constructor":
			start = classOf(before, word)
		}
	}
	if start < 0 {
		return ""
	}
	at := point{parameters.line, int32(len(utf16.Encode([]rune(before[:start]))))}
	found := s.find(at)
	if found == nil || found.generated != at {
		return ""
	}
	name := s.wordAt(found)
	if name == "" || notFunctions[name] {
		return ""
	}
	return strings.TrimSuffix(generated, word) + name
}

// classOf returns where the name of the last class in text is, if that is the one wanted, or else -1.
func classOf(text, name string) int {
	near := max(0, len(text)-classReach)
	matches := class().FindAllStringSubmatchIndex(text[near:], -1)
	if len(matches) == 0 {
		return -1
	}
	last := matches[len(matches)-1]
	if from, to := near+max(last[2], last[4]), near+max(last[3], last[5]); text[from:to] == name {
		return from
	}
	return -1
}

// wordAt gives a segment's name. Some tools write none, and then the original file has it.
func (s *script) wordAt(found *segment) string {
	if found.name >= 0 {
		return s.Map.names[found.name]
	}
	file := s.sources[found.source]
	if file.content == nil {
		return ""
	}
	if file.lines == nil {
		file.lines = listing.New(unwind.SourceText{Text: *file.content}, true)
	}
	line := file.lines.Raw(int(found.original.line) + 1)
	return firstWord().FindString(line[len(prefix(line, found.original.column)):])
}

// prefix returns the start of a line, up to a column.
func prefix(line string, column int32) string {
	for at, char := range line {
		if column <= 0 {
			return line[:at]
		}
		column -= int32(utf16.RuneLen(char))
	}
	return line
}
