package why

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jitbt/jitbt/backtrace"
	"github.com/jitbt/jitbt/testsuite/harness"
)

const secret = "hunter2"

func TestUncaught(t *testing.T)         { uncaught(t, "20") }
func TestVersionsUncaught(t *testing.T) { onEach(t, uncaught, "22", "24", "25", "26") }

func abortNode(t *testing.T, node, scene string) (core, printed string) {
	if scene == "module" {
		return crash(t, node, "--abort-on-uncaught-exception", harness.Program("uncaught.mjs"))
	}
	return crash(t, node, "--abort-on-uncaught-exception", harness.Program("uncaught.js"), scene)
}

func uncaught(t *testing.T, major string) {
	node := harness.RequireNode(t, major)
	const hidden = "<string of length 7>"
	for scene, want := range map[string]struct{ plain, withValues exception }{
		"thrown":    {exception{Class: "QuotaError", Message: hidden}, exception{Message: secret}},
		"deep":      {exception{Class: "QuotaError", Message: hidden}, exception{Message: secret}},
		"formatted": {exception{Class: "QuotaError", Message: hidden}, exception{Message: secret}},
		"rejected":  {exception{Class: "QuotaError", Message: hidden}, exception{Message: secret}},
		"awaited":   {exception{Class: "QuotaError", Message: hidden}, exception{Message: secret}},
		"module":    {exception{Class: "SyntaxError", Message: hidden}, exception{Message: secret}},
		"wrapped":   {exception{Class: "QuotaError", Message: "<string of length 16>"}, exception{Message: "loading: " + secret}},
		"disguised": {exception{Class: "Error", Message: "<string of length 38>"}, exception{Message: "failed\n    at hunter2 (hunter2.js:1:2)"}},
		"replaced": {exception{Class: "Error", Message: "<string of length 5>",
			Note: "its stack is not known in full: it cannot be told from an earlier message; --values shows it"}, exception{Message: "other"}},
		"string": {exception{Value: hidden}, exception{Value: `"hunter2"`}},
		"object": {exception{Value: "[object Object]"}, exception{Value: "Object {code = 7}"}},
	} {
		t.Run(scene, func(t *testing.T) {
			core, printed := abortNode(t, node, scene)
			plain := jitbt(t, "core", "--json", core)
			if strings.Contains(plain, secret) {
				t.Errorf("the secret is shown:\n%s", harness.Abridge(plain))
			}
			checkException(t, parse(t, plain).Error, want.plain, printed)
			if got := parse(t, jitbt(t, "core", "--json", "--values", core)).Error; got.Message != want.withValues.Message || got.Value != want.withValues.Value {
				t.Errorf("with values it is %+v, want %+v", got, want.withValues)
			}
		})
	}
	onEach(t, func(t *testing.T, scene string) {
		core, _ := abortNode(t, node, scene)
		if found := parse(t, jitbt(t, "core", "--json", core)); found.Error != nil || found.Fault != nil {
			t.Errorf("the cause is given as %+v, %+v", found.Error, found.Fault)
		}
	}, "caught", "handled", "killed")
}

var (
	traceLine = regexp.MustCompile(`(?m)^    at (async )?(?:(.+) \((.+)\)|(.+))$`)
	// V8's text has the type of a call's receiver too.
	receiver = regexp.MustCompile(`^\w+\.| \[as \w+]$`)
)

// checkException compares the calls with a stack that V8 has written.
func checkException(t *testing.T, got *exception, want exception, trace string) {
	t.Helper()
	if got == nil {
		t.Fatal("there is no exception")
	}
	var calls, wantCalls []string
	describe := func(async bool, name, place string) string {
		if name = receiver.ReplaceAllString(name, ""); name == "<anonymous>" || name == "<top>" {
			name = ""
		}
		return fmt.Sprint(async, " ", name, " ", strings.TrimPrefix(place, "<anonymous>"))
	}
	for _, m := range traceLine.FindAllStringSubmatch(trace, -1) {
		wantCalls = append(wantCalls, describe(m[1] != "", m[2], m[3]+m[4]))
	}
	for _, f := range got.Frames {
		var place string
		if f.File != "" {
			place = fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
		} else if len(f.Args) > 0 {
			place = f.Args[0].Name + " " + f.Args[0].Value
		}
		calls = append(calls, describe(f.Async, f.Function, place))
	}
	want.Frames = got.Frames
	if diff := cmp.Diff(want, *got) + cmp.Diff(wantCalls, calls); diff != "" {
		t.Errorf("the exception differs (-want +got):\n%s", diff)
	}
}

func TestGDBUncaughtInEveryView(t *testing.T) {
	node := harness.RequireNode(t, "20")
	core, printed := abortNode(t, node, "rejected")
	heading := func(message string) *regexp.Regexp {
		return regexp.MustCompile(`(?m)^Uncaught in thread \d+: QuotaError: ` + message + `\n(    .*\n)*    serve \[async] \(\) at .*uncaught.js:15\n`)
	}
	shown := gdb(t, []string{node}, "run --abort-on-uncaught-exception "+harness.Program("uncaught.js")+" rejected",
		"jitbt bt --json", "jitbt bt", "set print frame-arguments none", "jitbt bt")
	checkException(t, parse(t, shown[1]).Error, exception{Class: "QuotaError", Message: secret}, printed)
	for message, text := range map[string]string{"<string of length 7>": jitbt(t, "core", core), secret: shown[2], `\.\.\.`: shown[4]} {
		if !heading(message).MatchString(text) {
			t.Errorf("want the message %s in:\n%s", message, harness.Abridge(text))
		}
	}
	report, err := backtrace.ReadCore(core, backtrace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Uncaught(); got == nil || got.Class != "QuotaError" || len(got.Frames) != strings.Count(printed, "    at ") || !got.Frames[len(got.Frames)-1].Async {
		t.Errorf("the Go API has %+v", got)
	}
}

// A stripped library of a later version does not name the function that aborts.
func TestVersionsUncaughtStripped(t *testing.T) {
	node, folder := harness.RequireNode(t, "24"), t.TempDir()
	libraries, _ := filepath.Glob(filepath.Join(node, "../../lib/libnode.so.*"))
	library := filepath.Join(folder, filepath.Base(libraries[0]))
	output(t, "strip", "-o", library, libraries[0])
	for _, scene := range []string{"thrown", "rejected"} {
		core, printed := crash(t, "env", "LD_LIBRARY_PATH="+filepath.Dir(libraries[0]), "LD_PRELOAD="+library,
			node, "--abort-on-uncaught-exception", harness.Program("uncaught.js"), scene)
		text := jitbt(t, "core", "--json", core)
		if os.Remove(core); !strings.Contains(text, library) || strings.Contains(text, "CreateMessageOrAbort") {
			t.Fatalf("node has not used the stripped library")
		}
		checkException(t, parse(t, text).Error, exception{Class: "QuotaError", Message: "<string of length 7>"}, printed)
	}
}
