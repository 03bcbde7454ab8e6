package report

import (
	"cmp"
	"strings"

	"github.com/jitbt/jitbt/internal/lazy"
)

var (
	// verbatim matches the parts of a C++ name whose brackets are no list.
	verbatim = lazy.Regexp(`^(?:\(anonymous namespace\)|operator(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?) ?)`)
	// qualifiers follow a parameter list.
	qualifiers = lazy.Regexp(`^(?: const| volatile| &&?| \[clone [^]]*\])+`)
)

// shortName drops a native function's parameter lists, template arguments and
// return type. A name that it cannot parse is left as it is.
func shortName(name string) string {
	if !strings.ContainsAny(name, "<(") || strings.HasPrefix(name, "<") || strings.Contains(name, ".(*") {
		return name // Rust's <T as Trait>::f and Go's p.(*T).f need what is in their brackets
	}
	var short []byte
	depth, isOperator := 0, false
	for i := 0; i < len(name); i++ {
		c := name[i]
		if c == '(' || c == 'o' && (i == 0 || !isNamePart(name[i-1])) {
			if part := verbatim().FindString(name[i:]); part != "" {
				if i += len(part) - 1; depth == 0 {
					short = append(short, strings.TrimSpace(part)...)
				}
				continue
			}
			isOperator = isOperator || depth == 0 && strings.HasPrefix(name[i:], "operator ")
		}
		switch {
		case c == '<' || c == '(':
			depth++
		case c == ')' || c == '>' && name[max(i-1, 0)] != '-':
			if depth--; depth < 0 {
				return name
			} else if depth == 0 && c == ')' {
				i += len(qualifiers().FindString(name[i+1:]))
			}
		case depth > 0:
		case c == ' ' && !isOperator && hasReturnType(name):
			short = short[:0]
		default:
			short = append(short, c)
		}
	}
	if depth != 0 {
		return name
	}
	return cmp.Or(string(short), name)
}

// hasReturnType reports whether a space at the top level of a name may end one. Only templates show theirs.
func hasReturnType(name string) bool {
	return strings.Contains(name, ">(") && !strings.Contains(name, "thunk to ") && !strings.Contains(name, "{unnamed type")
}

func isNamePart(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|' ' && c|' ' <= 'z'
}
