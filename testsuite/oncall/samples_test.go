package oncall

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/backtrace"
	"github.com/jitbt/jitbt/testsuite/harness"
)

var collapsedLine = regexp.MustCompile(`^([^\s;]+(?:;[^\s;]+)*) ([1-9]\d*)\n$`)

// countStacks reads collapsed lines, and counts the samples that match a pattern.
func countStacks(t *testing.T, collapsed, pattern string) (count int) {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for line := range strings.Lines(collapsed) {
		parts := collapsedLine.FindStringSubmatch(line)
		if parts == nil {
			t.Fatalf("%q is no collapsed stack", line)
		}
		if samples, _ := strconv.Atoi(parts[2]); wanted.MatchString(parts[1]) {
			count += samples
		}
	}
	return count
}

// checkShare allows five standard deviations, which a right answer passes all but once in a million.
func checkShare(t *testing.T, part, rest int, want float64) {
	t.Helper()
	const fewest = 100
	all := float64(part + rest)
	if all < fewest || math.Abs(float64(part)/all-want) > 5*math.Sqrt(want*(1-want)/all) {
		t.Errorf("the split is %d to %d, want a share of %v in %d samples or more", part, rest, want, fewest)
	}
}

// Each program does three parts of its work under heavy, and one under light.
func TestShares(t *testing.T) {
	const python = "/usr/bin/python3"
	for name, c := range map[string]struct {
		command func(*testing.T) []string
		// root is the whole stack above heavy and light.
		root  string
		flags []string
	}{
		"C": {func(t *testing.T) []string { return []string{compile(t, "split.c"), "steady"} }, `_start;.*;main;steady`, nil},
		// Its period is the mean gap between two looks.
		"periodic": {func(t *testing.T) []string { return []string{compile(t, "split.c"), "periodic"} }, `_start;.*;main;periodic`, nil},
		"node": {
			func(*testing.T) []string { return []string{"node", harness.Program("split.js")} },
			`_start;.*;Module._compile;<anonymous>@[^;]*/split.js;round`, nil,
		},
		"Python": {
			func(*testing.T) []string { return []string{python, harness.Program("split.py"), "50", "0"} },
			`<module>@[^;]*/split.py;main`, []string{"--script"},
		},
		"Python threads": {
			func(*testing.T) []string { return []string{python, harness.Program("split.py"), "0", "2"} },
			`(<module>@[^;]*/split.py|_bootstrap;_bootstrap_inner;run);main`, []string{"--script"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			command := c.command(t)
			s := start(t, command[0], command[1:]...)
			out, _ := jitbt(t, 1, append([]string{"pid", s.pid, "--samples", "300", "--collapsed"}, c.flags...)...)
			heavy, light := countStacks(t, out, "^"+c.root+";heavy;work(;|$)"), countStacks(t, out, "^"+c.root+";light;work(;|$)")
			checkShare(t, heavy, light, 0.75)
			if others := countStacks(t, out, "^[^[].*;work(;|$)") - heavy - light; others > 0 || t.Failed() {
				t.Errorf("%d samples have work under other callers:\n%s", others, out)
			}
		})
	}
}

func TestTree(t *testing.T) {
	s := start(t, compile(t, "split.c"), "deep")
	out, _ := jitbt(t, 0, "pid", s.pid, "--samples", "40")
	for _, want := range []string{
		`^40 looks in .* s: \d+ samples of 1 running thread; 100 idle threads left out\.$`,
		`^Hottest lines:\n.*%  work at split\.c:(1[4-7])$`,
		`^100\.0% +descend at split\.c:\d+ \[recursion\]\n100\.0% +steady at `,
		"\\|- heavy at split\\.c",
	} {
		if !regexp.MustCompile("(?m)" + want).MatchString(out) {
			t.Errorf("no match for %s", want)
		}
	}
	if strings.Count(out, "\n") > screenLines || t.Failed() {
		t.Error(out)
	}
}

// The program ends with status 1 if a call fails or returns early.
func TestCallsAreNotDisturbed(t *testing.T) {
	s := start(t, compile(t, "split.c"), "serve")
	out, warnings := jitbt(t, 1, "pid", s.pid, "--samples", "200", "--collapsed")
	s.input.Close()
	if err := s.Wait(); err != nil || strings.Contains(warnings, "returned early") || countStacks(t, out, "") == 0 {
		t.Errorf("%v\n%s%s", err, warnings, out)
	}
	if count := countStacks(t, out, "sleeper"); count > 0 {
		t.Errorf("%d samples are of a thread that never ran:\n%s", count, out)
	}
}

func TestThreadThatWakesLater(t *testing.T) {
	s := start(t, compile(t, "split.c"), "later")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The looks go on until the program has done a set amount of work, and ends.
	profile, err := backtrace.SampleProcess(ctx, s.Process.Pid, backtrace.MaxLooks, backtrace.Options{
		Progress: func(string, int64, int64) { s.input.Close() },
	})
	if err != nil {
		t.Fatal(err)
	}
	working := 0
	for stack, count := range profile.Stacks() {
		if slices.ContainsFunc(slices.Collect(stack.Frames()), func(f backtrace.Frame) bool { return f.Function == "work" && f.Line > 0 }) {
			working += count
		}
	}
	want := fmt.Sprintf("only %d of %d looks were taken: process %s has ended", profile.Looks(), backtrace.MaxLooks, s.pid)
	if working == 0 || !slices.Contains(profile.Warnings(), want) {
		t.Errorf("%d samples are at work, and the warnings are %q", working, profile.Warnings())
	}
}

func TestCtrlC(t *testing.T) {
	s := start(t, compile(t, "split.c"), "steady")
	var out strings.Builder
	cmd := exec.Command(harness.CommandPath, "pid", s.pid, "--samples", "1000000")
	cmd.Stdout = &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Process.Kill()
	// The program never sleeps, so these are stops.
	waitFor(t, "/proc/"+s.pid+"/status", `\nvoluntary_ctxt_switches:\s+\d\d`)
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil || !strings.Contains(out.String(), "work at split.c:") {
		t.Errorf("%v\n%s", err, &out)
	}
	if status, _ := os.ReadFile("/proc/" + s.pid + "/status"); !regexp.MustCompile(`(?s)State:\s+R.*TracerPid:\s+0\n`).Match(status) {
		t.Errorf("the program does not run free:\n%s", status)
	}
}

// A library that takes the place of another must not get its names.
func TestReplacedLibrary(t *testing.T) {
	first, second := compile(t, "plugin.c", "-shared", "-fPIC", "-DNAME=first"), compile(t, "plugin.c", "-shared", "-fPIC", "-DNAME=second")
	s := start(t, compile(t, "split.c"), "plugins", first, second)
	out, _ := jitbt(t, 1, "pid", s.pid, "--samples", "150", "--collapsed")
	if countStacks(t, out, "call_first;first$") == 0 || countStacks(t, out, "call_second;second$") == 0 ||
		countStacks(t, out, "call_first;second|call_second;first") > 0 {
		t.Error(out)
	}
}
