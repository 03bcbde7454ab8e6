package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A session times commands inside a new gdb, so that nothing is cached.
type session struct {
	program []string
	setup   []string // commands that are not timed
	timed   []string
	// The timed commands must print text at least count times: a short stack is quick, and wrong.
	text  string
	count int
}

var reportedTime = regexp.MustCompile(`(?m)^cpu-nanoseconds (\d+)$`)

// loadPlugin is the gdb command that loads jitbt.
func (w *workspace) loadPlugin() string { return "source " + filepath.Join(w.build, "jitbt-gdb.py") }

// inGDB measures gdb's CPU time, that of the plugin's threads included and the program's left out.
func (w *workspace) inGDB(s session) measurement {
	args := []string{"-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", "programs/timed.py"}
	for _, command := range s.setup {
		args = append(args, "-ex", command)
	}
	var quoted []string
	for _, command := range s.timed {
		quoted = append(quoted, strconv.Quote(command))
	}
	args = append(args, "-ex", "python timed("+strings.Join(quoted, ", ")+")", "--args")
	args = append(args, s.program...)

	return func() (cost, error) {
		out, err := w.run(w.gdb, args...)
		if err != nil {
			return cost{}, err
		}
		at := reportedTime.FindStringSubmatchIndex(out)
		if at == nil {
			return cost{}, fmt.Errorf("gdb reported no time:\n%s", excerpt(out))
		}
		if found := strings.Count(out[at[1]:], s.text); found < s.count {
			return cost{}, fmt.Errorf("gdb printed %q %d times, want at least %d:\n%s", s.text, found, s.count, excerpt(out))
		}
		cpu, err := time.ParseDuration(out[at[2]:at[3]] + "ns")
		return cost{cpu: cpu}, err
	}
}

// stockBacktrace is a plain gdb's bt of a native recursion.
func (w *workspace) stockBacktrace(native recursion, depth int) measurement {
	return w.inGDB(session{program: native(depth), setup: []string{"run"}, timed: []string{"bt"}, text: " down (", count: depth})
}

// pluginBacktrace is a backtrace command with jitbt loaded, which must print text count times.
func (w *workspace) pluginBacktrace(program []string, command, text string, count int) measurement {
	return w.inGDB(session{program: program, setup: []string{w.loadPlugin(), "run"}, timed: []string{command}, text: text, count: count})
}
