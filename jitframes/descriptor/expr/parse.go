package expr

import (
	"strings"
	"unicode"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/parser"
	"github.com/go-python/gpython/py"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/limits"
)

// token matches quoted text, a comment, a word or number, or a space of any kind.
var token = lazy.Regexp(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|#.*|\w+|[\s\pZ]`)

// normalize rewrites what users may write and gpython refuses: line breaks, the
// comments before them, and underscores in numbers. Every token keeps its offset.
func normalize(source string) string {
	return token().ReplaceAllStringFunc(source, func(text string) string {
		kept := text
		switch {
		case text[0] == '#' || strings.TrimSpace(text) == "":
			kept = ""
		case unicode.IsDigit(rune(text[0])):
			kept = strings.ReplaceAll(text, "_", "")
		}
		return kept + strings.Repeat(" ", len(text)-len(kept))
	})
}

// parse returns the syntax tree, or records why there is none.
func (c *compiler) parse() ast.Expr {
	source := c.expr.source
	if len(source) > limits.Expression {
		c.failAt(0, "it has %d bytes, and the limit is %d", len(source), limits.Expression)
		return nil
	}
	line := strings.TrimLeft(normalize(source), " ")
	if line == "" {
		c.failAt(0, "it is empty")
		return nil
	}
	c.indent = len(source) - len(line)
	// ParseString turns the parser's panics into errors.
	tree, err := parser.ParseString(line, py.EvalMode)
	if expression, ok := tree.(*ast.Expression); ok && err == nil {
		return expression.Body
	}
	// gpython calls most faults "unexpected EOF", so only its offset is of use.
	var offset py.Int
	if exception, ok := err.(*py.Exception); ok {
		offset, _ = exception.Dict["offset"].(py.Int)
	}
	// That lies just past a token that is out of place, or at one that is malformed.
	if offset > 0 && int(offset) <= len(line) && line[offset-1] != ' ' {
		offset--
	}
	c.failAt(c.indent+int(offset), "invalid syntax%s", syntaxHint(line))
	return nil
}

// startOf returns the offset of a tree's first token. gpython's own is wrong
// for what follows another expression, such as a call's brackets.
func startOf(tree ast.Expr) int {
	switch tree := tree.(type) {
	case *ast.Call:
		return startOf(tree.Func)
	case *ast.Subscript:
		return startOf(tree.Value)
	case *ast.Attribute:
		return startOf(tree.Value)
	}
	return tree.GetColOffset()
}

// syntaxHint names the likely cause of a syntax error, most often a habit from C.
func syntaxHint(line string) string {
	code := token().ReplaceAllStringFunc(line, func(text string) string {
		if text[0] == '\'' || text[0] == '"' {
			return " "
		}
		return text
	})
	operators := strings.NewReplacer("==", " ", "!=", " ", "<=", " ", ">=", " ").Replace(code)
	switch {
	case strings.ContainsAny(code, `'"`):
		return ": a quote is not closed"
	case strings.Count(code, "(") != strings.Count(code, ")"), strings.Count(code, "[") != strings.Count(code, "]"):
		return ": the brackets do not pair up"
	case strings.Contains(code, "&&"), strings.Contains(code, "||"), strings.Contains(operators, "!"):
		return `: write "and", "or" and "not" for &&, || and !`
	case strings.Contains(code, "?"):
		return `: write "a if condition else b"`
	case strings.Contains(operators, "="):
		return ": write == to compare"
	case strings.Contains(code, "$"):
		return ": write registers without $"
	case strings.Contains(code, "->"), strings.HasPrefix(code, "*"):
		return ": read memory with u64(address)"
	}
	return ""
}
