package descriptor

import (
	"strings"
	"testing"
)

func TestStringArgumentsShowOnlyTheirLength(t *testing.T) {
	for formula, want := range map[string]string{
		"cstring(0x2000)":                          "<string of length 3>",
		"string(0x2000, 2)":                        "<string of length 2>",
		"'<' + cstring(0x2000)[:1] + '...>'":       "<string of length 3>",
		"cstring(0x2000) if u8(0x2000) else ''":    "<string of length 3>",
		"cstring(0x2000) if u8(0x2003) else 'nil'": "nil",
		"'#' + hex(u8(0x2000))[2:] + str(1)":       "#611",
		"u8(0x2000)":                               "97",
		"cstring(1)":                               "<unknown>",
		"cstring(0x2000) if u8(1) else ''":         "<unknown>",
	} {
		text := "[[frame]]\noutermost = true\nargs = { a = \"" + formula + "\" }"
		if got := backtrace(parse(t, text), words{0x2000: {0x636261}}); !strings.HasSuffix(got, "(a="+want+")") {
			t.Errorf("%s: got %s, want %s", formula, got, want)
		}
	}
}
