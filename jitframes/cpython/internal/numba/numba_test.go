package numba

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

const tags = "B2v7B8c8tJ_3dAEx"

func TestDemangle(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZN3app4make12_3clocals_3e4leaf" + tags:   "app.make.<locals>.leaf",
		"_ZN7cpython3app4leaf" + tags:              "app.leaf.<cpython wrapper>",
		"cfunc._ZN3app4leaf" + tags:                "app.leaf.<cfunc wrapper>",
		"__ufunc__._ZN3app4leaf" + tags:            "app.leaf.<ufunc loop>",
		"__gufunc__._ZN3app4leaf" + tags:           "app.leaf.<gufunc loop>",
		"_ZN3app15gr_c3_b6_c3_9fe" + tags:          "app.größe",
		"_ZN3app10conv_d1_b2" + tags:               "app.conv_d1_b2",
		"_ZN3app7plot_3d" + tags:                   "app.plot_3d",
		"_ZN3app4leafEx":                           "",
		"_ZN3app4leafB6v15006Ex":                   "",
		"_ZN3app4leafB6v15006B5cxx11Ex":            "",
		"_ZN3app99999999999999999999leaf" + tags:   "",
		"_ZN08NumbaEnv3app4leafB2v7B8c8tJ_3dA.bad": "",
	} {
		if got, ok := demangle(symbol, func(text string) bool { return text == "größe" }); got != want || ok != (want != "") {
			t.Errorf("%s gives %q, %v; want %q", symbol, got, ok, want)
		}
	}
}

func TestRandomNamesComeBack(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("abcdef_ßλ数𐐀")
	for range 2000 {
		var parts []string
		symbol := "_ZN"
		for range 1 + random.IntN(4) {
			var part, escaped string
			for range 1 + random.IntN(8) {
				part += string(letters[random.IntN(len(letters))])
			}
			for _, b := range []byte(part) {
				if b < utf8.RuneSelf {
					escaped += string(b)
				} else {
					escaped += fmt.Sprintf("_%02x", b)
				}
			}
			parts, symbol = append(parts, part), fmt.Sprintf("%s%d%s", symbol, len(escaped), escaped)
		}
		want := strings.Join(parts, ".")
		if got, _ := demangle(symbol+tags, func(text string) bool { return strings.Contains(want, text) }); got != want {
			t.Fatalf("%s gives %q, want %q", symbol, got, want)
		}
	}
}

func FuzzDemangle(f *testing.F) {
	f.Add("_ZN7cpython3app12_3clocals_3e15gr_c3_b6_c3_9fe" + tags)
	f.Fuzz(func(t *testing.T, symbol string) {
		if name, ok := demangle(symbol, func(string) bool { return true }); ok == (name == "") || ok && len(name) > 2*len(symbol) {
			t.Errorf("%q gives %q, %v", symbol, name, ok)
		}
	})
}
