package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// The scenario of programs/threads.c.
const threadCount, threadDepth = 64, 200

// wantCounts says how often each pattern must match an output: a short stack is quick, and wrong.
type wantCounts map[string]int

func (t wantCounts) check(out string) error {
	for pattern, want := range t {
		if got := len(regexp.MustCompile("(?m)"+pattern).FindAllStringIndex(out, -1)); got != want {
			return fmt.Errorf("%q matches %d times, want %d:\n%s", pattern, got, want, excerpt(out))
		}
	}
	return nil
}

func (w *workspace) jitbt() string { return filepath.Join(w.build, "jitbt") }

// wholeProcess measures a command from its start to its exit. GNU time gives the peak memory,
// since the kernel counts our own memory into that of a child that we start.
func (w *workspace) wholeProcess(input string, check func(out string) error, command ...string) measurement {
	return func() (cost, error) {
		out, cpu, err := w.feed(input, "time", append([]string{"--format=%M", "--output=peak"}, command...)...)
		if err != nil {
			return cost{}, err
		}
		if err := check(out); err != nil {
			return cost{}, err
		}
		peak, err := os.ReadFile(filepath.Join(w.dir, "peak"))
		if err != nil {
			return cost{}, err
		}
		kilobytes, err := strconv.Atoi(strings.TrimSpace(string(peak)))
		return cost{cpu, kilobytes >> 10}, err
	}
}

// compile builds programs/NAME.c as a release would be: optimised, with no frame pointers.
func (w *workspace) compile(name string) error {
	_, err := w.run("gcc", "-O2", "-g", "-fomit-frame-pointer", "-pthread", "-o", name, "programs/"+name+".c")
	return err
}

// core compiles a program, runs it to its stop, and returns the name of a core of that.
func (w *workspace) core(program string, args ...string) (string, error) {
	if err := w.compile(program); err != nil {
		return "", err
	}
	core := strings.Join(append([]string{"core", program}, args...), "-")
	gdbArgs := []string{"-nx", "-batch", "-ex", "run", "-ex", "gcore " + core, "--args", "./" + program}
	_, err := w.run(w.gdb, append(gdbArgs, args...)...)
	return core, err
}

// deepCore makes a core of programs/deep.c, and returns it with jitbt's unfolded backtrace of it.
func (w *workspace) deepCore(depth, heapMB int) (string, measurement, error) {
	core, err := w.core("deep", strconv.Itoa(depth), strconv.Itoa(heapMB))
	want := wantCounts{` in down \(\) at .*deep\.c:10$`: depth, ` in main \(\) at .*deep\.c:20$`: 1}
	return core, w.wholeProcess("", want.check, w.jitbt(), "core", core, "--full"), err
}

// pidAgainstGDB reads every thread of a live process.
func (w *workspace) pidAgainstGDB(what, pid string, want wantCounts) comparison {
	return comparison{
		what: "pid, " + what, against: "stock gdb -p, all threads",
		ours: w.wholeProcess("", want.check, w.jitbt(), "pid", pid, "--full"),
		peer: w.wholeProcess("", wantCounts{`^Thread 1 `: 1}.check, w.gdb, "-nx", "-batch", "-p", pid, "-ex", "thread apply all bt"),
		goal: timesFaster(20).underMB(100),
	}
}
