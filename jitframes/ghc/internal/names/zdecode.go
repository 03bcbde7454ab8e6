package names

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// escapes maps the two-letter codes of the Z-encoding to what they stand for.
var escapes = map[string]string{
	"ZL": "(", "ZR": ")", "ZM": "[", "ZN": "]", "ZC": ":", "ZZ": "Z", "zz": "z",
	"za": "&", "zb": "|", "zc": "^", "zd": "$", "ze": "=", "zg": ">", "zh": "#",
	"zi": ".", "zl": "<", "zm": "-", "zn": "!", "zp": "+", "zq": "'", "zr": `\`,
	"zs": "/", "zt": "*", "zu": "_", "zv": "%",
}

// maxTuple is the most elements that GHC allows a tuple.
const maxTuple = 64

// decode undoes the Z-encoding, in which GHC spells any name with letters and
// digits. It fails on text that is no such spelling.
func decode(encoded string) (string, bool) {
	var name strings.Builder
	for rest := encoded; rest != ""; {
		text, size := decodeFirst(rest)
		if size == 0 {
			return "", false
		}
		name.WriteString(text)
		rest = rest[size:]
	}
	return name.String(), encoded != ""
}

// decodeFirst decodes the code that opens s. Its size is 0 if there is none.
func decodeFirst(s string) (text string, size int) {
	switch c := s[0]; {
	case c != 'z' && c != 'Z':
		if isDigit(c) || isUpper(c) || 'a' <= c && c <= 'z' {
			return s[:1], 1
		}
	case len(s) < 2:
	case !isDigit(s[1]):
		if text, ok := escapes[s[:2]]; ok {
			return text, 2
		}
	case c == 'z':
		return decodeCodePoint(s)
	default:
		return decodeTuple(s)
	}
	return "", 0
}

// decodeCodePoint reads a character by its number, as in z3bbU.
func decodeCodePoint(s string) (text string, size int) {
	digits, _, closed := strings.Cut(s[1:], "U")
	n, err := strconv.ParseInt(digits, 16, 32)
	if !closed || err != nil || !utf8.ValidRune(rune(n)) {
		return "", 0
	}
	return string(rune(n)), len(digits) + len("zU")
}

// decodeTuple reads a tuple's constructor: Z3T is (,,) and Z3H is (#,,#).
func decodeTuple(s string) (text string, size int) {
	end := strings.IndexAny(s, "TH")
	if end < 0 {
		return "", 0
	}
	n, err := strconv.Atoi(s[1:end])
	if err != nil || n > maxTuple {
		return "", 0
	}
	commas := strings.Repeat(",", max(0, n-1))
	switch {
	case s[end] == 'T':
		return "(" + commas + ")", end + 1
	case n == 1:
		return "(# #)", end + 1
	}
	return "(#" + commas + "#)", end + 1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
