package report

import (
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/unwind"
)

func TestDataInNames(t *testing.T) {
	for _, test := range []struct{ function, kind, file, want string }{
		{"f", "opt", "/srv/a?b#c@d.js", "f [opt] () at /srv/a?b#c@d.js"},
		{"f", "opt", "node:internal/timers", "f [opt] () at node:internal/timers"},
		{"f", "opt", "file:///app/node_modules/@scope/a.mjs", "f [opt] () at file:///app/node_modules/@scope/a.mjs"},
		{"get data:x", "opt", "/srv/data:/a,b.js", "get data:x [opt] () at /srv/data:/a,b.js"},
		{"f", "opt", "data:text/javascript,login('pw',\n1)", "f [opt] () at data:text/javascript,..."},
		{"f", "opt", "data:text/javascript;base64,cHc=", "f [opt] () at data:text/javascript;base64,..."},
		{"f", "opt", "data:,pw", "f [opt] () at data:,..."},
		{"f", "opt", "javascript:login('pw')", "f [opt] () at javascript:..."},
		{"f", "opt", "https://me:p@w@example.com/a.js?token=pw", "f [opt] () at https://...@example.com/a.js?..."},
		{"f", "opt", "https://example.com/#token=pw", "f [opt] () at https://example.com/#..."},
		{"f", "opt", "/src/a.js?raw&token=pw", "f [opt] () at /src/a.js?..."},
		{"f", "opt", "/srv/day=1/a.js", "f [opt] () at /srv/day=1/a.js"},
		{"/a\\/pw/gi", "regexp", "", "/.../gi [regexp] ()"},
		{"RegExp:pw", "jit", "", "RegExp:... [jit] ()"},
		{"RegExp.> src: 'pw' flags: 'g'", "jit", "", "RegExp:... [jit] ()"},
		{"RegExp::Exec", "jit", "", "RegExp::Exec [jit] ()"},
		{"JS:*f data:text/javascript,pw:1:2", "jit", "", "JS:*f data:text/javascript,... [jit] ()"},
	} {
		call := unwind.Call{Runtime: "toy", Function: test.function, Kind: test.kind, File: test.file}
		before := call
		if got := Describe(&call); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
		if !before.Equal(call) || !before.Equal(*Values.Of(&call)) {
			t.Errorf("%v has changed", before)
		}
	}
}

func TestDataInNotes(t *testing.T) {
	call := unwind.Call{Runtime: "toy", Function: "f", Doubts: []unwind.Doubt{{Cause: unwind.Caveatf("near data:text/javascript,pw:1")}}}
	if got, want := Describe(&call), "f [near data:text/javascript,...] ()"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCommandLine(t *testing.T) {
	script := []Stack{{Frames: []*Frame{{Calls: []unwind.Call{{Runtime: "toy", File: "/srv/app/main.js"}}}}}}
	for command, want := range map[string]string{
		"node":                                 "node",
		"node ./main.js":                       "node ./main.js",
		"node --key pw app/main.js -p pw n.js": "node ... app/main.js ...",
	} {
		report := &Report{PID: 1, Command: command, Stacks: script}
		for detail, want := range map[Detail]string{NoStrings: want, Values: command} {
			var document strings.Builder
			WriteJSON(&document, report, Options{Detail: detail})
			text := written(t, report, Options{Headings: true, Detail: detail})
			if !strings.HasPrefix(text, "Process 1: "+want+"\n") || !strings.Contains(document.String(), `"command":"`+want+`"`) {
				t.Errorf("want %q in\n%s%s", want, text, &document)
			}
		}
	}
}
