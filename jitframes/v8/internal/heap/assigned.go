package heap

import (
	"strings"
	"unicode"

	"github.com/jitbt/jitbt/internal/lazy"
)

// V8 does not record whether a parameter on the stack is ever assigned, so the
// function's source is searched. Every doubt counts as an assignment.

// maxPatternText is how far a name's surroundings are followed, to see if they are a pattern.
const maxPatternText = 512

// assignment matches what follows the target of an assignment, or of a for loop.
var assignment = lazy.Regexp(`^(?:=(?:[^=>]|$)|(?:[-+*/%&|^]|\*\*|<<|>>>?|&&|\|\||\?\?)=|\+\+|--|(?:of|in)\b)`)

// mayAssign reports whether a function's body may assign to the variable called name.
func mayAssign(body, name string) bool {
	for s := (formalScanner{body}); s.rest != ""; {
		s.skipWhile(func(c rune) bool { return !isIdentifierPart(c) })
		before := body[:len(body)-len(s.rest)]
		switch word := s.identifier(); {
		case strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..."): // a property
		case word == "eval", word == name && isTarget(before, s.rest):
			return true
		}
	}
	return false
}

// isTarget reports whether a name between these texts may be the target of an assignment.
func isTarget(before, after string) bool {
	before = strings.TrimRightFunc(before, func(c rune) bool { return unicode.IsSpace(c) || c == '(' })
	s := formalScanner{after[:min(len(after), maxPatternText)]}
	for s.skipSpace(); s.take(")"); {
		s.skipSpace()
	}
	if strings.HasPrefix(s.rest, ".") || strings.HasPrefix(s.rest, "[") {
		return false // at most a property of it is assigned
	}
	for _, prefix := range []string{"++", "--", "function", "function*"} {
		if strings.HasSuffix(before, prefix) {
			return true
		}
	}
	// The name may be an element of a pattern, and that of another: [a, {b}] = c.
	for s.rest != "" && !assignment().MatchString(s.rest) {
		switch {
		case s.take(","):
			if !s.skipTo(")]};") {
				return true
			}
		case s.take("]"), s.take("}"):
			s.skipSpace()
		default:
			return false
		}
	}
	return s.rest != "" || len(after) > maxPatternText
}
