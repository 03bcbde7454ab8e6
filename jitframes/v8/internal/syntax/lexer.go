package syntax

import (
	"errors"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/lazy"
)

// The kinds of token, beside the characters of punctuation.
const (
	word     = 'w' // a name or a keyword
	operand  = 'o' // a literal, or a property after a dot
	operator = '+'
	arrow    = '>'
	spread   = 's'

	// Bracketed text is one token. These are its kinds, beside '(' and '['.
	condition = 'c' // the parentheses of if, for, while and with
	selector  = 'e' // those of switch
	caught    = 'x' // those of catch
	block     = 'b'
	cases     = 'k' // the block of a switch
	body      = 'f' // of a function or a script
	members   = 'm' // of a class
	object    = '{' // a literal or a pattern
	embedded  = '$' // an expression in a template
)

type token struct {
	Span
	kind byte
	text string // of a word
	// inner is dropped where it can hold no pattern.
	inner []token
}

func (t token) is(keyword string) bool { return t.kind == word && t.text == keyword }

var errSyntax = errors.New("the script's syntax is not understood")

type lexer struct {
	source []uint16
	at     int
	failed bool
	// words spares an allocation for each token.
	words   map[string]string
	scratch []byte
}

// peek gives zero past the end.
func (l *lexer) peek(ahead int) rune {
	if l.at+ahead < len(l.source) {
		return rune(l.source[l.at+ahead])
	}
	return 0
}

func (l *lexer) done() bool { return l.at >= len(l.source) || l.failed }

// IsLineEnd reports whether a character ends a line of a script.
func IsLineEnd(c rune) bool { return c == '\n' || c == '\r' || c == '\u2028' || c == '\u2029' }
func isSpace(c rune) bool {
	return c <= ' ' || c >= utf8.RuneSelf && (unicode.IsSpace(c) || c == '\ufeff')
}
func isDigit(c rune) bool { return '0' <= c && c <= '9' }

func isInWord(c rune) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c == '#' || c == '\\' || c >= utf8.RuneSelf && !isSpace(c)
}

// skipSpace skips comments too.
func (l *lexer) skipSpace() {
	for !l.done() {
		switch c, next := l.peek(0), l.peek(1); {
		case isSpace(c):
			l.at++
		case c == '/' && next == '/', c == '#' && next == '!', c == '<' && next == '!' && l.peek(2) == '-' && l.peek(3) == '-':
			for !l.done() && !IsLineEnd(l.peek(0)) {
				l.at++
			}
		case c == '/' && next == '*':
			for l.at += 2; !l.done() && (l.peek(0) != '*' || l.peek(1) != '/'); {
				l.at++
			}
			l.at += 2
		default:
			return
		}
	}
}

var escape = lazy.Regexp(`\\u(\{[[:xdigit:]]+\}|[[:xdigit:]]{4})`)

// word reads a name, a keyword or the digits of a number.
func (l *lexer) word() string {
	start, plain, inEscape := l.at, true, false
	for l.scratch = l.scratch[:0]; ; l.at++ {
		c := l.peek(0)
		if opens := c == '{' && l.at-start >= 2 && l.source[l.at-2] == '\\'; opens || inEscape && c == '}' {
			inEscape = opens
		} else if !isInWord(c) {
			break
		}
		l.scratch, plain = append(l.scratch, byte(c)), plain && c < utf8.RuneSelf && c != '\\'
	}
	if !plain {
		return escape().ReplaceAllStringFunc(string(utf16.Decode(l.source[start:l.at])), func(text string) string {
			if text = text[len(`\u`):]; text[0] == '{' {
				text = text[1 : len(text)-1]
			}
			c, _ := strconv.ParseInt(text, 16, 32)
			return string(rune(c))
		})
	}
	text, seen := l.words[string(l.scratch)]
	if !seen {
		text = string(l.scratch)
		l.words[text] = text
	}
	return text
}

// skipQuoted skips the rest of a string or a regular expression.
func (l *lexer) skipQuoted(quote rune) {
	for inClass := false; !l.done(); {
		c := l.peek(0)
		switch l.at++; {
		case c == '\\' && l.peek(0) == '\r' && l.peek(1) == '\n':
			l.at += 2
		case c == '\\':
			l.at++
		case c == '\n', c == '\r':
			l.failed = true
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			return
		}
	}
	l.failed = true
}

// skipTemplateText reports whether it has come to an expression, rather than to the end.
func (l *lexer) skipTemplateText() bool {
	for !l.done() {
		c := l.peek(0)
		switch l.at++; {
		case c == '\\':
			l.at++
		case c == '`':
			return false
		case c == '$' && l.peek(0) == '{':
			l.at++
			return true
		}
	}
	l.failed = true
	return false
}

// punctuation reads what starts with c, which has been taken.
func (l *lexer) punctuation(c rune, before []token) (kind byte) {
	next := l.peek(0)
	switch {
	case c == '"', c == '\'':
		l.skipQuoted(c)
		return operand
	case c == '/' && (startsStatement(before) || needsOperand(before)):
		l.skipQuoted(c)
		l.word()
		return operand
	case c == '.' && next == '.' && l.peek(1) == '.':
		l.at += 2
		return spread
	case c == '.':
		if l.at < 2 || !isDigit(rune(l.source[l.at-2])) || fromEnd(before, 0).kind == word {
			l.skipSpace() // unless the dot ends a number
		}
		l.word()
		return operand
	case c == '=' && next == '>':
		l.at++
		return arrow
	case (c == '+' || c == '-') && next == c:
		l.at++
		return operand // it comes after one, or before a name
	case c == ',', c == ';', c == ':', c == '=', c == '*':
		return byte(c)
	}
	return operator
}

// fromEnd returns the zero token before the first.
func fromEnd(tokens []token, n int) token { return tokenAt(tokens, len(tokens)-1-n) }

func tokenAt(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{}
	}
	return tokens[i]
}

// startsStatement reports whether one starts after these tokens, with no need for a line's end.
func startsStatement(before []token) bool {
	switch last := fromEnd(before, 0); last.kind {
	case 0, ';', block, cases, body, members, condition:
		return true
	default:
		return last.is("else") || last.is("do")
	}
}

// needsOperand reports whether an expression goes on after these tokens.
func needsOperand(before []token) bool {
	switch last := fromEnd(before, 0); last.kind {
	case operator, arrow, spread, ',', ':', '=', '*':
		return true
	case word:
		switch last.text {
		case "return", "typeof", "instanceof", "in", "of", "new", "delete", "void", "throw", "case", "yield", "await", "extends", "default":
			return true
		}
	}
	return false
}
