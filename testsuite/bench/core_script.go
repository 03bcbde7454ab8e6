package main

import (
	"errors"
	"regexp"
	"time"
)

func init() { register("core-script", benchScriptCore) }

// benchScriptCore has gdb do less than jitbt, as it loses the stack in the JIT's frames.
func benchScriptCore(w *workspace) ([]comparison, error) {
	const depth, core = 2000, "core-script"
	program := ionRecursion(depth)
	out, err := w.run(w.gdb, append([]string{"-nx", "-batch", "-ex", "run", "-ex", "info inferiors", "-ex", "gcore " + core, "--args"}, program...)...)
	if err != nil {
		return nil, err
	}
	pid := regexp.MustCompile(`\* 1 +process (\d+)`).FindStringSubmatch(out)
	if pid == nil {
		return nil, errors.New("gdb names no process:\n" + excerpt(out))
	}
	ours := wantCounts{` in down \[ion\] .* at .*recurse\.js:8$`: depth}
	threads := func(what string, flags ...string) comparison {
		return comparison{
			what: "core, 2,000 JS frames, " + what, against: "stock gdb, one thread",
			ours: w.wholeProcess("", ours.check, append([]string{w.jitbt(), "core", core, "--full"}, flags...)...),
			peer: w.wholeProcess("", wantCounts{`^#1 `: 1}.check, w.gdb, "-nx", "-batch", "-ex", "bt", program[0], core),
			goal: timesFaster(20).orUnder(50 * time.Millisecond),
		}
	}
	return []comparison{threads("one thread", "--thread", pid[1]), threads("all threads")}, nil
}
