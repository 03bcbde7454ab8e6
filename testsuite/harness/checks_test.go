package harness

import (
	"fmt"
	"strings"
	"testing"
)

// A verdict keeps a check's first complaint in place of failing the test.
type verdict struct{ complaint string }

func (v *verdict) Logf(string, ...any) {}

func (v *verdict) Fatalf(format string, args ...any) {
	v.complaint = fmt.Sprintf(format, args...)
	panic(v)
}

func complaintOf(check func(Reporter)) (complaint string) {
	v := new(verdict)
	defer func() {
		if p := recover(); p != nil && p != any(v) {
			panic(p)
		}
		complaint = v.complaint
	}()
	check(v)
	return ""
}

// The suite is only worth what its comparisons refuse.
func TestChecksRefuseWrongStacks(t *testing.T) {
	const (
		bt = `#0  0x10 in write () from /lib/libc.so.6
#1  0x20 in <<Exit>> ()
#2  0x30 in leaf [ion, inlined] (s="a (b) at c") at app.js:6
0x30 in outer [ion] (n=3) at app.js:13
#3  0x40 in <<BaselineStub>> ()
#4  0x50 in <top> [baseline] () at app.js:20
#5  0x60 in <<Entry>> ()
#6  0x70 in ?? ()
`
		report = `{"format": 1, "threads": [{"complete": true, "frames": [
			{"pc": "0x10", "function": "write"},
			{"pc": "0x20", "kind": "Exit", "internal": true},
			{"pc": "0x30", "function": "leaf", "kind": "ion", "inlined": true, "file": "app.js", "line": 6},
			{"pc": "0x30", "function": "outer", "kind": "ion", "file": "app.js", "line": 13},
			{"pc": "0x40", "kind": "BaselineStub", "internal": true},
			{"pc": "0x50", "function": "<top>", "kind": "baseline", "file": "app.js", "line": 20},
			{"pc": "0x60", "kind": "Entry", "internal": true},
			{"pc": "0x70"}]}]}`
		want  = "...\nleaf [ion, inlined]\nouter [ion] app.js:13 (n=3)\n<top> [b*]\n<<Entry>>\n...\n"
		trace = "leaf@app.js:6:3\nouter@app.js:13:3\n@app.js:20:1\n"
	)
	Dialects["toy"] = Dialect{Nameless: []string{"<top>"}}
	checks := map[string]func(Reporter, []Frame){
		"view":  func(r Reporter, frames []Frame) { CheckView(r, "bt", frames, ParseJSON(r, report)[0].Frames) },
		"shape": func(r Reporter, frames []Frame) { CheckShape(r, frames, want) },
		"trace": func(r Reporter, frames []Frame) { CheckTrace(r, "toy", frames, trace) },
	}
	for _, c := range []struct{ name, old, new, refusedBy string }{
		{"the true stack", "", "", ""},
		{"wrong name", "outer", "other", "view shape trace"},
		{"wrong line", "app.js:13", "app.js:14", "view shape trace"},
		{"wrong tier", "outer [ion]", "outer [baseline]", "view shape"},
		{"wrong argument", "n=3", "n=4", "shape"},
		{"lost argument", "n=3", "", "shape"},
		{"wrong pc", "0x50", "0x51", "view"},
		{"lost call", "0x30 in outer [ion] (n=3) at app.js:13\n", "", "view shape trace"},
		{"lost root", "#6  0x70 in ?? ()\n", "", "view shape"},
		{"native frame among script frames", "<<BaselineStub>>", "??", "view shape"},
		{"nameless frame without ??", "in ?? ()", "in  ()", "view shape trace"},
	} {
		for name, check := range checks {
			complaint := complaintOf(func(r Reporter) {
				check(r, parseBacktrace(r, strings.Replace(bt, c.old, c.new, 1)).Frames)
			})
			if refused := complaint != ""; refused != strings.Contains(c.refusedBy, name) {
				t.Errorf("%s: the %s check answers %q", c.name, name, complaint)
			}
		}
	}
}
