package spidermonkey

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestGDBVariables(t *testing.T)      { runScriptsOnShells(t, "variables") }
func TestVersionsVariables(t *testing.T) { runScriptsOnFirefoxes(t, "variables_xpcshell") }

// The commands for what is inside a call:
//
//	columns
//		Check that the script frames have the lines and columns of the trace in "printed".
//	locals
//		Check the variables of locals.js against what js102's Debugger says of them. In Ion, one
//		whose name starts with "dead" may be optimized out. The tiers of the calls are stdout.
//	prints WANT
//		Check each line PATH = VALUE of the file against jitbt print. * stands for any text.
//	sources
//		Check the text and the position of each call of sources.js.
//	listall
//		List the line of each script call. They are stdout.
func init() {
	harness.Commands["listall"] = listAll
	harness.Commands["columns"] = columns
	harness.Commands["locals"] = locals
	harness.Commands["prints"] = prints
	harness.Commands["sources"] = sources
}

type variable struct{ Name, Value string }

type scriptCall struct {
	Function, File, Kind string
	Line, Column         int
	Locals               []variable
}

func scriptCalls(s *harness.Script, flags string) []scriptCall {
	var report struct {
		Threads []struct{ Frames []scriptCall }
	}
	out := s.GDB.Run("jitbt bt --json " + flags)
	if err := json.NewDecoder(strings.NewReader(out)).Decode(&report); err != nil || len(report.Threads) != 1 {
		s.Fatalf("%v in %s", err, harness.Abridge(out))
	}
	return slices.DeleteFunc(report.Threads[0].Frames, func(c scriptCall) bool { return c.File == "" || c.File == "self-hosted" })
}

var position = regexp.MustCompile(`(?m):\d+:\d+$`)

func columns(s *harness.Script, _ []string) {
	var got []string
	for _, call := range scriptCalls(s, "") {
		got = append(got, fmt.Sprintf(":%d:%d", call.Line, call.Column))
	}
	want := position.FindAllString(asyncCauses.ReplaceAllString(s.ReadFile(harness.PrintedFile), ""), -1)
	if len(want) < 2 || len(got) < 2 {
		s.Fatalf("too few calls: %v and %v", want, got)
	}
	// The innermost call has moved on from making the trace to printing it.
	if diff := cmp.Diff(want[1:], got[1:]); diff != "" {
		s.Fatalf("positions differ (-runtime +jitbt):\n%s", diff)
	}
}

func locals(s *harness.Script, _ []string) {
	var listed strings.Builder
	debugger := exec.Command("js102", "-f", harness.Program("locals.js"), "-f", harness.Program("debugger.js"), "-e", "drive(0)")
	debugger.Stderr = &listed
	s.Check(debugger.Run())
	lines, calls := strings.Split(strings.TrimSuffix(listed.String(), "\n"), "\n"), scriptCalls(s, "--locals")[1:]
	if len(calls) <= len(lines) || calls[len(lines)].Function != "drive" {
		s.Fatalf("the Debugger saw %d calls, but jitbt %v", len(lines), calls)
	}
	// Within a scope the two have different orders. The sort keeps that of a name's scopes.
	byName := func(a, b variable) int { return strings.Compare(a.Name, b.Name) }
	for i, line := range lines {
		var want []variable
		for field := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '\t' }) {
			name, text, _ := strings.Cut(field, "=")
			want = append(want, variable{name, text})
		}
		call := calls[i]
		got := slices.DeleteFunc(call.Locals, func(v variable) bool { return v.Name == "arguments" || v.Name == "this" })
		slices.SortStableFunc(want, byName)
		slices.SortStableFunc(got, byName)
		same := func(want, got variable) bool {
			return want == got || call.Kind == "ion" && strings.HasPrefix(want.Name, "dead") && got == variable{want.Name, "<optimized out>"}
		}
		if !slices.EqualFunc(want, got, same) {
			s.Fatalf("%s [%s] has %v, want %v", call.Function, call.Kind, got, want)
		}
		fmt.Fprintf(s.Stdout(), "%s [%s]\n", call.Function, call.Kind)
	}
}

func prints(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "prints WANT")
	var wrong []string
	for want := range strings.Lines(s.ReadFile(args[0])) {
		path, _, _ := strings.Cut(want, " = ")
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), `\*`, ".*")
		if got := strings.TrimSpace(s.GDB.Run("jitbt print " + path)); !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
			wrong = append(wrong, "got  "+harness.Abridge(got)+"\nwant "+want)
		}
	}
	if wrong != nil {
		s.Fatalf("values differ:\n%s", strings.Join(wrong, ""))
	}
}

// sources checks the stop of sources.js, and leaves its innermost call selected.
func sources(s *harness.Script, _ []string) {
	columns(s, nil)
	for _, want := range []string{
		`leaf \[\w+\] \(\) at sources.js:3\n(?s:.*)=> 3\t  putstr\(new Error\(\).stack\); // café 日本\n`,
		`anonymous .*Function:4\n(?s:.*)   3\tvar b = a;\n=> 4\tleaf\(\); // made\n`,
		`wide .*eval:3\n(?s:.*)   1\t// 日本\n.*\n=> 3\t  made\(\); // 日本 wide\n`,
		`packed .*eval:6554\n(?s:.*)   6553\t\(function packed\(\) \{\n=> 6554\t  wide\(\); // packed\n`,
		`short .*eval:1:\d+\n(?s:.*)=> 1\t\(function short\(\)\{packed\(\)\}\)`,
		`far .*eval:2:3\d\d\n(?s:.*)=> 2\t\.\.\.-+\*/minified\(\)\n`,
	} {
		if got := s.GDB.Run("jitbt up 0", "jitbt list .", "jitbt up"); !regexp.MustCompile(want).MatchString(got) {
			s.Fatalf("no match for %s in:\n%s", want, got)
		}
	}
	s.GDB.Run("jitbt down 3")
	s.GDB.Expect("jitbt list 26556", `26556\t// end\n`)
	s.GDB.Run("jitbt down 3")
}

func listAll(s *harness.Script, _ []string) {
	for range scriptCalls(s, "") {
		s.GDB.Run("jitbt up")
		fmt.Fprintln(s.Stdout(), s.GDB.Expect("jitbt list .", `(?m)^=> .*`)[0])
	}
}
