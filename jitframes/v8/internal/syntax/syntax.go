// Package syntax finds which scopes of a script declare a name.
//
// V8 names only the variables that closures capture. Whether one of those is hidden by a
// variable on the stack can be told from the source alone. That needs no parser: brackets
// are matched, and declarations are picked out between them. Where a line's end might end
// a statement, it is taken not to, so a scope may be found too wide, or declare too much.
package syntax

import "slices"

// A Span is a range of UTF-16 units.
type Span struct{ Start, End int }

// A Table has the scopes of one script. A function's parameters and its body are two.
type Table struct{ scopes map[string][]Span }

// These stand for names, to find each function from its parameters on, and the braces of each class.
const Function, Class = "(function)", "(class)"

// maxDepth bounds the nesting of brackets.
const maxDepth = 4096

// Scan reads a script, at whose top some names are declared already.
func Scan(source []uint16, declared ...string) (*Table, error) {
	s := scanner{lexer: lexer{source: source, words: map[string]string{}}, table: &Table{map[string][]Span{}}, hoisted: slices.Clone(declared)}
	if s.group(body, 0, 0); s.failed {
		return nil, errSyntax
	}
	return s.table, nil
}

// Declaring lists the scopes that declare a name and have some of a span.
func (t *Table) Declaring(name string, at Span) (scopes []Span) {
	for _, scope := range t.scopes[name] {
		if scope.Start < at.End && at.Start < scope.End {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

type scanner struct {
	lexer
	table *Table
	depth int
	// hoisted has the names that belong to the function whose body is being read.
	hoisted []string
}

// group reads the tokens up to a closing bracket, or to the end if that is zero.
func (s *scanner) group(kind byte, start int, closer rune) token {
	if s.depth++; s.depth > maxDepth {
		s.failed = true
	}
	outer := s.hoisted
	if kind == body && closer != 0 {
		s.hoisted = nil
	}
	var tokens []token
	classes := 0 // whose braces are yet to come
	for s.skipSpace(); !s.done() && s.peek(0) != closer; s.skipSpace() {
		t := s.token(kind, tokens, classes > 0)
		if t.kind == members {
			classes--
		} else if t.is("class") && s.startsClass() {
			classes++
		}
		tokens = append(tokens, t)
	}
	s.failed = s.failed || s.done() != (closer == 0)
	s.at++
	s.depth--
	g := token{Span: Span{start, s.at}, kind: kind, inner: tokens}
	if !s.failed {
		s.declareIn(g)
	}
	if kind == body {
		s.hoisted = outer
	}
	if kind == body || kind == block || kind == cases || kind == members {
		g.inner = nil
	}
	return g
}

// startsClass tells the keyword, which has just been read, from a property of that name.
func (s *scanner) startsClass() bool {
	s.skipSpace()
	return s.peek(0) == '{' || isInWord(s.peek(0))
}

func (s *scanner) token(parent byte, before []token, inClassHead bool) token {
	t, c := token{Span: Span{Start: s.at}, kind: operand}, s.peek(0)
	if isInWord(c) {
		if text := s.word(); !isDigit(c) {
			t.kind, t.text = word, text
		}
		t.End = s.at
		return t
	}
	switch s.at++; c {
	case '(':
		return s.group(parenthesesKind(parent, before), t.Start, ')')
	case '[':
		return s.group('[', t.Start, ']')
	case '{':
		return s.group(bracesKind(parent, before, inClassHead), t.Start, '}')
	case '`':
		for s.skipTemplateText() {
			s.group(embedded, s.at, '}')
		}
	case ')', ']', '}':
		s.failed = true
	default:
		t.kind = s.punctuation(c, before)
	}
	t.End = s.at
	return t
}

func holdsStatements(kind byte) bool { return kind == body || kind == block || kind == cases }

func parenthesesKind(parent byte, before []token) byte {
	switch last := fromEnd(before, 0); {
	case !holdsStatements(parent): // a method may have a keyword's name
	case last.is("if"), last.is("for"), last.is("while"), last.is("with"), last.is("await") && fromEnd(before, 1).is("for"):
		return condition
	case last.is("switch"):
		return selector
	case last.is("catch"):
		return caught
	}
	return '('
}

func bracesKind(parent byte, before []token, inClassHead bool) byte {
	switch last := fromEnd(before, 0); {
	case inClassHead && !last.is("extends"):
		return members
	case last.kind == arrow, last.kind == '(', parent == members && last.is("static"):
		return body
	case last.kind == selector:
		return cases
	case !holdsStatements(parent), isDeclarator(last):
		return object
	case last.kind == ':' && followsLabel(before), !needsOperand(before):
		return block
	}
	return object
}

// followsLabel tells the colon of a label or a case, which is the last token, from that of a condition.
func followsLabel(before []token) bool {
	const maxCase = 16
	for n := 1; n < min(len(before), maxCase); n++ {
		if t := fromEnd(before, n); t.is("case") || t.is("default") {
			return true
		} else if t.kind == ':' || t.kind == ';' {
			break
		}
	}
	label := before[:max(len(before)-2, 0)]
	return fromEnd(before, 1).kind == word && (!needsOperand(label) || fromEnd(label, 0).kind == ':')
}
