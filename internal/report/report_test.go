package report

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// chain makes a stack with a native frame for each letter, whose code is its pc.
func chain(id int, name, letters string) Stack {
	stack := Stack{ID: id, Name: name}
	for _, letter := range letters {
		stack.Frames = append(stack.Frames, &Frame{PC: target.Addr(letter), Calls: []unwind.Call{{Function: string(letter)}}})
	}
	return stack
}

func mixed() *Report {
	library := &object.Module{Path: "/lib/libx.so", Bias: 0x7000}
	return &Report{
		PID: 7, Command: "app -v", Warnings: []string{"the core is cut"},
		Signal: &Signal{Number: 11, Name: "SIGSEGV", Description: "Segmentation fault", Addr: 8, HasAddr: true},
		Stacks: []Stack{{ID: 7, Name: "app", Stop: "cannot read 0x10", Frames: []*Frame{
			{PC: 0x7010, Via: unwind.ViaCFI, Module: library, Calls: []unwind.Call{
				{Function: "get", File: "x.h", Line: 3, Inlined: true}, {Function: "put", File: "x.c", Line: 9}}},
			{PC: 0x7020, Via: unwind.ViaCFI, Module: library, Calls: []unwind.Call{{}}},
			{PC: 0x100, Via: unwind.ViaRuntime, Calls: []unwind.Call{{Runtime: "toy", Kind: "Exit", Internal: true}}},
			{PC: 0x200, Calls: []unwind.Call{
				{Function: "leaf", File: "a.js", Line: 6, Runtime: "toy", Kind: "opt", Inlined: true},
				{Function: "café", File: "a.js", Runtime: "toy", Kind: "opt", Doubts: []unwind.Doubt{{Part: unwind.Line}}, Scope: unwind.Snapshot{{Name: "n", Value: value.Text("3")}}}}},
		}}},
	}
}

func written(t *testing.T, report *Report, options Options) string {
	t.Helper()
	var text strings.Builder
	if err := WriteText(&text, report, options); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestText(t *testing.T) {
	tests := map[string]struct {
		report  *Report
		options Options
		want    string
	}{
		"whole": {mixed(), Options{Headings: true, Detail: Values}, `Process 7: app -v
Terminated by signal SIGSEGV, Segmentation fault, at address 0x8

Thread 7 "app":
#0  0x0000000000007010 in get () at x.h:3
#1  0x0000000000007010 in put () at x.c:9
#2  0x0000000000007020 in ?? () from /lib/libx.so+0x20
#3  0x0000000000000100 in <<Exit>> ()
#4  0x0000000000000200 in leaf [opt, inlined] () at a.js:6
#4  0x0000000000000200 in café [opt, line unknown] (n=3) at a.js
Backtrace stopped: cannot read 0x10
`},
		"innermost script call": {mixed(), Options{Selection: Selection{Limit: 1, ScriptOnly: true}},
			"#4  0x0000000000000200 in leaf [opt, inlined] () at a.js:6\n(More stack frames follow...)\n"},
		"outermost call": {&Report{Stacks: []Stack{chain(1, "", "abc")}}, Options{Selection: Selection{Limit: -1}},
			"#2  0x0000000000000063 in c ()\n"},
		"colour": {&Report{Stacks: []Stack{chain(1, "", "a")}}, Options{Colour: true},
			"#0  \x1b[34m0x0000000000000061\x1b[m in \x1b[33ma\x1b[m ()\n"},
		"recursion": {&Report{Stacks: []Stack{chain(1, "", strings.Repeat("a", 100)+"m")}}, Options{Fold: true}, `#0  0x0000000000000061 in a ()
#1  0x0000000000000061 in a ()
#2  0x0000000000000061 in a ()
#3  0x0000000000000061 in a ()
#4  0x0000000000000061 in a ()
    ... 91 more frames of this recursion (--full shows them) ...
#96 0x0000000000000061 in a ()
#97 0x0000000000000061 in a ()
#98 0x0000000000000061 in a ()
#99 0x0000000000000061 in a ()
#100 0x000000000000006d in m ()
`},
		"groups": {
			&Report{Signal: &Signal{Name: "SIGABRT", Description: "Aborted"}, Stacks: []Stack{
				chain(1, "main", "a"), chain(4, "pool", "a"), chain(3, "io", "b"), chain(2, "pool", "a"), chain(5, "gc", "a")}},
			Options{Headings: true, Fold: true}, `Terminated by signal SIGABRT, Aborted

Thread 1 "main":
#0  0x0000000000000061 in a ()

3 threads with the same stack (2, 4 "pool", 5 "gc"):
#0  0x0000000000000061 in a ()

Thread 3 "io":
#0  0x0000000000000062 in b ()
`},
	}
	for name, test := range tests {
		if diff := cmp.Diff(test.want, written(t, test.report, test.options)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// Programs rely on these names and forms.
func TestJSONFormat1(t *testing.T) {
	const want = `{"format":1,"pid":7,"command":"app -v","signal":{"number":11,"name":"SIGSEGV","address":"0x8"},` +
		`"warnings":["the core is cut"],"threads":[{"id":7,"name":"app","complete":false,"stop":"cannot read 0x10","frames":[` +
		`{"pc":"0x7010","function":"get","file":"x.h","line":3,"module":"/lib/libx.so","offset":"0x10","inlined":true,"via":"cfi"},` +
		`{"pc":"0x7010","function":"put","file":"x.c","line":9,"module":"/lib/libx.so","offset":"0x10","via":"cfi"},` +
		`{"pc":"0x7020","module":"/lib/libx.so","offset":"0x20","via":"cfi"},` +
		`{"pc":"0x100","runtime":"toy","kind":"Exit","internal":true,"via":"runtime"},` +
		`{"pc":"0x200","function":"leaf","file":"a.js","line":6,"runtime":"toy","kind":"opt","inlined":true},` +
		`{"pc":"0x200","function":"caf\u00e9","file":"a.js","args":[{"name":"n","value":"3"}],"runtime":"toy","kind":"opt","note":"line unknown"}]}]}` + "\n"
	var got strings.Builder
	if err := WriteJSON(&got, mixed(), Options{Detail: Values}); err != nil || got.String() != want {
		t.Errorf("got %s(%v)\nwant %s", &got, err, want)
	}
}

func TestFoldHidesOnlyWhatWasShown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stack := chain(1, "", rapid.StringMatching(`([ab]{0,40}[c-z]){0,5}`).Draw(t, "calls"))
		rows, _ := stack.Rows(Selection{})
		parts, hidden := fold(rows)
		shown, next := map[site]bool{}, 0
		for i, part := range parts {
			for _, row := range part {
				if row.Number != next {
					t.Fatalf("frame %d stands where %d should", row.Number, next)
				}
				shown[row.site()] = true
				next++
			}
			for j := 0; i < len(hidden) && j < hidden[i]; j++ {
				if !shown[rows[next].site()] {
					t.Fatalf("frame %d is hidden, but new", next)
				}
				next++
			}
		}
		if next != len(rows) {
			t.Fatalf("%d of %d frames are accounted for", next, len(rows))
		}
	})
}

func TestTargetTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "runes")
		call := unwind.Call{Function: text, File: text, Kind: text, Scope: unwind.Snapshot{{Name: text, Value: value.Text(text)}}}
		call.Doubt(unwind.Line, errors.New(text))
		report := &Report{PID: 1, Command: text, Stacks: []Stack{{Name: text, Stop: text, Frames: []*Frame{{Calls: []unwind.Call{call}}}}}}
		var lines, document strings.Builder
		WriteText(&lines, report, Options{Headings: true})
		WriteJSON(&document, report, Options{})
		flat := strings.Replace(lines.String(), "\n", "", 5)
		if !utf8.ValidString(flat) || strings.ContainsFunc(flat, unicode.IsControl) {
			t.Fatalf("text: %q", &lines)
		}
		raw := func(r rune) bool { return r < ' ' || r > '~' }
		if line := strings.TrimSuffix(document.String(), "\n"); !json.Valid([]byte(line)) || strings.ContainsFunc(line, raw) {
			t.Fatalf("JSON: %q", line)
		}
	})
}
