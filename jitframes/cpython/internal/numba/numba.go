// Package numba gives Python's names to the functions that numba compiles.
//
// numba registers its code with gdb's JIT interface, so only the names need work. It
// mangles them as C++ does, with a serial number and its options as two ABI tags:
//
//	_ZN 3app 4make 12_3clocals_3e 4leaf B2v7 B38c8tJ... E x     app.make.<locals>.leaf
//
// A byte that C does not allow in a name is written as "_" and two hex digits.
package numba

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/target"
)

// Language implements object.Language.
type Language struct{}

func (Language) Name() string { return "numba" }

// Locate leaves the lines to DWARF, which numba writes as C compilers do.
func (Language) Locate(*object.File, *debuginfo.Info, target.Addr) (object.Location, bool) {
	return object.Location{}, false
}

func (Language) LeavesUnnamed(*object.File, string) bool { return false }

func (Language) Demangle(f *object.File, symbol string, _ target.Addr) (string, bool) {
	return demangle(symbol, f.HasText)
}

// starts has the beginning of each kind of symbol. Wrappers convert the arguments, and call the function.
var starts = []struct{ prefix, wrapper string }{
	{"_ZN7cpython", "<cpython wrapper>"},
	{"cfunc._ZN", "<cfunc wrapper>"},
	{"__ufunc__._ZN", "<ufunc loop>"},
	{"__gufunc__._ZN", "<gufunc loop>"},
	{"_ZN", ""},
}

var serialTag = lazy.Regexp(`^v\d+$`)

// demangle returns false for any symbol but numba's. hasText reports whether the symbol's file holds a text.
func demangle(symbol string, hasText func(string) bool) (string, bool) {
	for _, start := range starts {
		rest, found := strings.CutPrefix(symbol, start.prefix)
		if !found {
			continue
		}
		var parts []string
		for part, after := cutName(rest); part != ""; part, after = cutName(rest) {
			parts, rest = append(parts, part), after
		}
		serial, rest := cutTag(rest)
		options, rest := cutTag(rest)
		// C++ libraries use such tags too, but cxx11 is the only one that they add to another.
		if parts == nil || options == "" || options == "cxx11" || !strings.HasPrefix(rest, "E") || !serialTag().MatchString(serial) {
			break
		}
		if start.wrapper != "" {
			return join(parts, hasText) + "." + start.wrapper, true
		}
		return join(parts, hasText), true
	}
	return "", false
}

// cutName takes a length, and a name of that length. The name is empty if there is none.
func cutName(text string) (name, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	size, err := strconv.Atoi(text[:len(text)-len(rest)])
	if err != nil || size > len(rest) {
		return "", text
	}
	return rest[:size], rest[size:]
}

func cutTag(text string) (tag, rest string) {
	if rest, found := strings.CutPrefix(text, "B"); found {
		return cutName(rest)
	}
	return "", text
}

var (
	bracketed = lazy.Regexp(`^_3c(\w+)_3e$`)
	// escapedRune matches the bytes of one UTF-8 character.
	escapedRune = lazy.Regexp(`_[cd][0-9a-f]_[89ab][0-9a-f]|_e[0-9a-f](?:_[89ab][0-9a-f]){2}|_f[0-4](?:_[89ab][0-9a-f]){3}`)
)

// join undoes the escapes. An underscore is not escaped itself, so conv_d1_b2 may be just that.
// A name is decoded only if the file has it so, as a wrapper does for its error messages.
func join(parts []string, hasText func(string) bool) string {
	for i, part := range parts {
		parts[i] = bracketed().ReplaceAllString(part, "<$1>")
		decoded := escapedRune().ReplaceAllStringFunc(parts[i], func(escaped string) string {
			bytes, _ := hex.DecodeString(strings.ReplaceAll(escaped, "_", ""))
			return string(bytes)
		})
		if decoded != parts[i] && utf8.ValidString(decoded) && hasText(decoded) {
			parts[i] = decoded
		}
	}
	return strings.Join(parts, ".")
}
