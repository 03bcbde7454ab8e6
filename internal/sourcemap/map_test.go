package sourcemap

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/listing"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

func encode(numbers ...int) (digits string) {
	for _, number := range numbers {
		bits := number << 1
		if number < 0 {
			bits = -number<<1 | 1
		}
		for ; bits > 31; bits >>= 5 {
			digits += string(base64Digits[32|bits&31])
		}
		digits += string(base64Digits[bits])
	}
	return digits
}

func mapOf(mappings string) string {
	return fmt.Sprintf(`{"version":3,"sources":["../src/a.ts"],"names":["checkout"],"mappings":%q}`, mappings)
}

func asIs(url string) string { return url }

func TestEachPlaceHasItsOwnSegment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		want, lastLine := map[point]int{}, 0 // zero is for no place
		for line := range int32(4) {
			var segments []string
			column := int32(0)
			for _, width := range rapid.SliceOfN(rapid.Int32Range(1, 5), 0, 5).Draw(t, "widths") {
				original := rapid.IntRange(0, 1<<30).Draw(t, "original")
				if segments = append(segments, encode(int(width))); original%3 == 0 {
					original = 0
				} else {
					segments[len(segments)-1] += encode(0, original-lastLine, 0)
					lastLine = original
				}
				column += width
				for at := column; at < 40; at++ {
					want[point{line, at}] = original
				}
			}
			lines = append(lines, strings.Join(segments, ","))
		}
		m, err := Parse([]byte(mapOf(strings.Join(lines, ";"))), asIs)
		if err != nil {
			t.Fatal(err)
		}
		for i := range int32(5 * 40) {
			at := point{i / 40, i % 40}
			if found := m.find(at); (found == nil) != (want[at] == 0) || found != nil && int(found.original.line) != want[at] {
				t.Fatalf("at %v: got %v, want line %d", at, found, want[at])
			}
		}
	})
}

func TestSections(t *testing.T) {
	m, err := Parse(fmt.Appendf(nil, `{"version":3,"sections":[{"offset":{"line":0,"column":0},"map":%s},{"offset":{"line":0,"column":10},"map":%s}]}`,
		mapOf(encode(0, 0, 1, 0)), mapOf(encode(5, 0, 2, 0)+";"+encode(0, 0, 1, 0))), asIs)
	if err != nil {
		t.Fatal(err)
	}
	if m.find(point{0, 9}).original.line != 1 || m.find(point{0, 12}) != nil || m.find(point{0, 15}).original.line != 2 || m.find(point{1, 0}).original.line != 3 {
		t.Errorf("got %v", m.segments)
	}
}

type text struct{ script string }

func (t *text) Text() (unwind.SourceText, error) { return unwind.SourceText{Text: t.script}, nil }

func (t *text) Ending(chars int) (string, error) { return t.script[max(0, len(t.script)-chars):], nil }

func TestOnlyAScriptThatMayHaveAMapIsRead(t *testing.T) {
	maps, lines, minified := Maps{Mem: target.NewMemory(nil)}, strings.Repeat("f();\n", 9999), strings.Repeat("if(a){f()}", 9999)
	inline := "\n//# sourceMappingURL=data:;base64," + strings.Repeat("AAAA", 9999)
	for ending, want := range map[string]bool{"": false, "\n// the end\n": false, "\n//# sourceMappingURL=a.map": true, inline: true, inline + "\n//# sourceURL=a\n});": true} {
		if maps.mayHaveLink(&text{lines + ending}) != want || maps.mayHaveLink(&text{minified + ending}) != want {
			t.Errorf("%.40q: want %v", ending, want)
		}
	}
}

func TestWhichMapIsUsed(t *testing.T) {
	const code = "function a(){crash()}\n"
	good := mapOf(encode(9, 0, 4, 9, 0) + "," + encode(4, 0, 1, -7))
	linked := code + "//# sourceMappingURL=min%20.map\n"
	for _, c := range []struct{ name, memory, disk, mapFile, want, warning string }{
		{"beside", linked, linked, good, "checkout ROOT/src/a.ts:6:3", ""},
		{"as Windows saves it", strings.ReplaceAll(linked, "\n", "\r\n"), "\uFEFF" + strings.ReplaceAll(linked, "\n", "\r\n"), "\uFEFF" + good + "\r\n", "checkout ROOT/src/a.ts:6:3", ""},
		{"inline", code + "//# sourceMappingURL=data:application/json;base64," + base64.StdEncoding.EncodeToString([]byte(good)), "other", "", "checkout ROOT/src/a.ts:6:3", ""},
		{"as rollup links it", strings.Replace(linked, "%20", " ", 1), strings.Replace(linked, "%20", " ", 1), good, "checkout ROOT/src/a.ts:6:3", ""},
		{"in Latin-1", linked + "//\uFFFD!", linked + "//\xe9\xa0!", good, "checkout ROOT/src/a.ts:6:3", ""},
		{"rebuilt", linked, " " + linked, good, "", "the script on disk is not the one that runs"},
		{"script gone", linked, "", good, "", "cannot be compared"},
		{"map gone", linked, linked, "", "", ""},
		{"remote", code + "//# sourceMappingURL=https://example.invalid/min%20.map", linked, good, "", ""},
		{"in a string", linked + "`;more()", linked + "`;more()", good, "", ""},
		{"cut", linked, linked, good[:40], "", "not the JSON of a source map"},
		{"bad digit", linked, linked, mapOf("AA!A"), "", "mappings are damaged"},
		{"no such file", linked, linked, mapOf(encode(0, 1, 0, 0)), "", "mappings are damaged"},
	} {
		root := t.TempDir()
		_ = os.Mkdir(root+"/out", 0o700)
		for name, content := range map[string]string{"min.js": c.disk, "min .map": c.mapFile} {
			if content != "" {
				_ = os.WriteFile(filepath.Join(root, "out", name), []byte(content), 0o600)
			}
		}
		maps := Maps{Mem: target.NewMemory(nil), Files: func() *listing.Path { return new(listing.Path) }}
		call := unwind.Call{Function: "a", File: "file://" + root + "/out/min.js", Line: 1, Column: 14, Source: &text{c.memory}}
		call.Parameters.Line, call.Parameters.Column = 1, 11
		got := ""
		if at := maps.Apply([]unwind.Call{call})[0].Original; at != nil {
			got = strings.ReplaceAll(fmt.Sprintf("%s %s:%d:%d", at.Function, at.File, at.Line, at.Column), root, "ROOT")
		}
		if warning := strings.Join(maps.Warnings, ""); got != c.want || !strings.Contains(warning, c.warning) || c.warning == "" && warning != "" {
			t.Errorf("%s: got %q with the warning %q", c.name, got, warning)
		}
	}
}

func TestNamesOfSources(t *testing.T) {
	for link, want := range map[string]string{
		"../src/a%20b.ts":               "/app/src/a b.ts",
		"../c#/100%.ts":                 "/app/c#/100%.ts",
		"../c#/a.ts":                    "/app/c#/a.ts",
		`..\src\a.ts`:                   "/app/src/a.ts",
		"../App.vue?vue&type=script":    "/app/App.vue",
		"/srv/out/../src/a.ts":          "/srv/src/a.ts",
		"file:///srv/out/../a.ts":       "/srv/a.ts",
		"webpack:///./src/a.js?a349":    "webpack:///src/a.js?a349",
		"webpack://shop/./src/a.js":     "webpack://shop/src/a.js",
		"webpack://shop/webpack/chunks": "webpack://shop/webpack/chunks",
	} {
		if got := resolve("/app/out/min.js.map", link); got != want {
			t.Errorf("%s: got %s, want %s", link, got, want)
		}
	}
}

func FuzzMap(f *testing.F) {
	f.Add(mapOf("SAISA,IACP;;A"), "class a{constructor(){}}", 1, 20)
	f.Fuzz(func(t *testing.T, document, code string, line, column int) {
		m, err := Parse([]byte(document), asIs)
		if err != nil {
			return
		}
		s := script{m, listing.New(unwind.SourceText{Text: code}, true), point{}, map[point]string{}}
		call := unwind.Call{Function: "a", Line: line, Column: column}
		call.Parameters.Line, call.Parameters.Column = line, column
		if at := s.original(&call); at != nil && (at.Line < 1 || at.Column < 1) {
			t.Fatal(at)
		}
		linkOf(code)
	})
}
