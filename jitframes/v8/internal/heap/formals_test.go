package heap

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestScanFormals(t *testing.T) {
	// "=" marks a default, "?" a pattern, and "…" a list that was not read to its end.
	for source, want := range map[string]string{
		"() {":                          "",
		"x => x":                        "x",
		"async x => x":                  "x",
		"async => 1":                    "async",
		"async (a, größe,) => 1":        "a größe",
		"(a, ...rest) {":                "a",
		"({a, b} = {}, [c], d = 1) {":   "? ? d=",
		"(a = /[,(]/, b) {":             "a= …",
		"(a = `${`)`}`, b) {":           "a= …",
		`(a, b\u0061, c) {`:             "a …",
		"(a, cutShor":                   "a …",
		"class A { constructor(a) {} }": "…",
	} {
		formals, whole := scanFormals(source)
		var got []string
		for _, f := range formals {
			switch {
			case f.name == "":
				got = append(got, "?")
			case f.hasDefault:
				got = append(got, f.name+"=")
			default:
				got = append(got, f.name)
			}
		}
		if !whole {
			got = append(got, "…")
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

// The text is read only so far, so any start of a list must give a start of its names.
func TestScanFormalsOfACutList(t *testing.T) {
	space := rapid.SampledFrom([]string{"", " ", "/* x, ) */", "// y, )\n"})
	value := rapid.SampledFrom([]string{"", "= 1", `= '\',)'`, `="("`, "= f(p, [q, {r}])", "= (s, u) => 0"})
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a-z$_λ][a-z0-9]{0,4}`), 0, 6).Draw(t, "names")
		source := "("
		for _, name := range names {
			source += space.Draw(t, "before") + name + space.Draw(t, "after") + value.Draw(t, "default") + ","
		}
		source += ")"
		for _, end := range []int{len(source), rapid.IntRange(0, len(source)).Draw(t, "end")} {
			formals, whole := scanFormals(source[:end])
			if whole != (end == len(source)) || len(formals) > len(names) || whole && len(formals) < len(names) ||
				!slices.EqualFunc(formals, names[:len(formals)], func(f formal, name string) bool { return f.name == name }) {
				t.Fatalf("%q gives %v, %v", source[:end], formals, whole)
			}
		}
	})
}

func FuzzScanFormals(f *testing.F) {
	f.Add(`(a, {b} = {c: "\")"}, /* d */ e = 1)`)
	f.Fuzz(func(t *testing.T, source string) {
		mayAssign(source, "a")
		formals, _ := scanFormals(source)
		for _, f := range formals {
			if !strings.Contains(source, f.name) {
				t.Errorf("%q is not in the source", f.name)
			}
		}
	})
}
