package listing

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/unwind"
)

func linesOf(text *Text) (lines []string) {
	for first, last := text.Range(); first <= last; first++ {
		line, _ := text.Line(first, 0)
		lines = append(lines, line)
	}
	return lines
}

func TestLinesAreTheSameHoweverTheFileWasSaved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.StringMatching(`[a-zé\t ]{1,20}`), 1, 9).Draw(t, "lines")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end")
		saved := rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "mark") + strings.Join(want, end) + rapid.SampledFrom([]string{"", end}).Draw(t, "last")
		if got := linesOf(New(unwind.SourceText{Text: saved}, false)); !slices.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestLinesAreCountedAsTheLanguageDoes(t *testing.T) {
	source := unwind.SourceText{Text: "a\u2028b\n\x1b[2J\xff", LineOffset: 10}
	if got := linesOf(New(source, false)); !slices.Equal(got, []string{`a\u2028b`, `\x1b[2J\xff`}) {
		t.Errorf("got %q", got)
	}
	if got, _ := New(source, true).Line(12, 0); got != "b" {
		t.Errorf("got %q", got)
	}
}

func TestALongLineIsShownAroundTheColumn(t *testing.T) {
	text := New(unwind.SourceText{Text: strings.Repeat("😀", 5000) + "crash()" + strings.Repeat(";", 5000), ColumnOffset: 8}, true)
	want := "..." + strings.Repeat("😀", 25) + "crash()" + strings.Repeat(";", 143) + "..."
	if got, _ := text.Line(1, 8+2*5000+1); got != want {
		t.Errorf("got %s", got)
	}
}

func TestHolds(t *testing.T) {
	script := New(unwind.SourceText{Text: "a('\uFFFD')\nb()", LineOffset: 1}, true)
	for file, want := range map[string]bool{"<p>\r\n<script>a('\xe9')\r\nb()</script>": true, "a('é')\nb()": false, "\na('é')\nc()": false} {
		if New(unwind.SourceText{Text: file}, true).Holds(script) != want {
			t.Errorf("%q: want %v", file, want)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a\r\n"+strings.Repeat("é\xff", 200), 2, 300)
	f.Fuzz(func(t *testing.T, script string, number, column int) {
		line, _ := New(unwind.SourceText{Text: script}, true).Line(number, column)
		if len(line) > 10*unwind.LongLine+6 || strings.ContainsAny(line, "\x1b\r\n") {
			t.Fatalf("%q", line)
		}
	})
}

func TestPath(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"new/lib/app.py", "src/app.py", "src/a/b/Main.java", "src/Main.java"} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700)
		if err := os.WriteFile(filepath.Join(root, name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	path := Path{Substitutions: [][2]string{{"/old", root + "/new"}}, Folders: []string{root + "/src"}}
	for _, c := range []struct {
		function, file, want string
		isNamesake           bool
	}{
		{"f", "/old/lib/app.py", "new/lib/app.py", false},
		{"f", "/older/lib/app.py", "src/app.py", true},
		{"f", "file:///old/l%69b/app.py", "new/lib/app.py", false},
		{"f", "app.py", "src/app.py", false},
		{"a.b.Main$1.run", "Main.java", "src/a/b/Main.java", false},
		{"c.Main.run", "Main.java", "src/Main.java", true},
		{"f", "/dev/zero", "", false},
	} {
		file, err := path.Find(&unwind.Call{Function: c.function, File: c.file})
		if (err != nil) != (c.want == "") || err == nil && (file.Path != filepath.Join(root, c.want) || file.IsNamesake != c.isNamesake) {
			t.Errorf("%s: got %+v, %v", c.file, file, err)
		}
	}
}
