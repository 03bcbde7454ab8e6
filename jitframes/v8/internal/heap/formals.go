package heap

import (
	"strings"
	"unicode"

	"github.com/jitbt/jitbt/jitframes/v8/internal/syntax"
)

// A formal is one of a function's parameters.
type formal struct {
	name       string // empty for a pattern
	hasDefault bool
}

// scanFormals reads the parameter list that source starts with, as V8 keeps only
// the names that closures capture. It leaves out a rest parameter, and stops at
// what only a full parser could follow. whole is true if it saw the list's end.
func scanFormals(source string) (formals []formal, whole bool) {
	return (&formalScanner{source}).formals()
}

// formals is scanFormals, and leaves the scanner after the last that it returns.
func (s *formalScanner) formals() (formals []formal, whole bool) {
	s.skipSpace()
	word := s.identifier()
	s.skipSpace()
	if word == "async" && !strings.HasPrefix(s.rest, "=>") {
		word = s.identifier()
		s.skipSpace()
	}
	if word != "" && s.take("=>") {
		return []formal{{name: word}}, true
	}
	if word != "" || !s.take("(") {
		return nil, false
	}
	for {
		s.skipSpace()
		if s.take(")") || s.take("...") {
			return formals, true
		}
		f := formal{name: s.identifier()}
		s.skipSpace()
		f.hasDefault = s.take("=")
		isPattern := strings.HasPrefix(s.rest, "{") || strings.HasPrefix(s.rest, "[")
		if !f.hasDefault && !s.atSeparator() && (f.name != "" || !isPattern) {
			return formals, false
		}
		formals = append(formals, f)
		if !s.skipTo(",)") {
			return formals, false
		}
		s.take(",")
	}
}

type formalScanner struct{ rest string }

func (s *formalScanner) take(token string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, token)
	return found
}

func (s *formalScanner) atSeparator() bool {
	return strings.HasPrefix(s.rest, ",") || strings.HasPrefix(s.rest, ")")
}

func (s *formalScanner) skipWhile(skip func(rune) bool) (skipped string) {
	rest := strings.TrimLeftFunc(s.rest, skip)
	skipped, s.rest = s.rest[:len(s.rest)-len(rest)], rest
	return skipped
}

func (s *formalScanner) identifier() string {
	return s.skipWhile(isIdentifierPart)
}

func isIdentifierPart(c rune) bool {
	return c == '_' || c == '$' || unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark)
}

// skipSpace skips comments too.
func (s *formalScanner) skipSpace() {
	for {
		s.skipWhile(unicode.IsSpace)
		switch {
		case s.take("//"):
			s.skipWhile(func(c rune) bool { return !syntax.IsLineEnd(c) })
		case s.take("/*"):
			_, s.rest, _ = strings.Cut(s.rest, "*/")
		default:
			return
		}
	}
}

// skipTo goes to the first of these characters that no bracket or quote encloses.
func (s *formalScanner) skipTo(ends string) bool {
	for depth := 0; ; {
		s.skipSpace()
		if s.rest == "" {
			return false
		}
		if depth == 0 && strings.IndexByte(ends, s.rest[0]) >= 0 {
			return true
		}
		c := s.rest[0]
		s.rest = s.rest[1:]
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case '\'', '"':
			s.skipQuoted(c)
		case '/', '`': // a regular expression or a template may hide any bracket
			return false
		}
	}
}

func (s *formalScanner) skipQuoted(quote byte) {
	for i := 0; i < len(s.rest); i++ {
		switch s.rest[i] {
		case '\\':
			i++
		case quote:
			s.rest = s.rest[i+1:]
			return
		}
	}
	s.rest = ""
}
