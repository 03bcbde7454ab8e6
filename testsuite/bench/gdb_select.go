package main

import (
	"slices"
	"strconv"
	"time"
)

func init() { register("gdb-select", benchSelection) }

// benchSelection shows what it costs that gdb is given symbols for script frames.
func benchSelection(w *workspace) ([]comparison, error) {
	stopped := func(depth int, setup []string, timed []string, text string) measurement {
		return w.inGDB(session{
			program: []string{"node", "--always-sparkplug", "--no-opt", "--stack-size=60000", "programs/stop_deep.js", strconv.Itoa(depth)},
			setup:   slices.Concat([]string{w.loadPlugin(), "set exec-wrapper prlimit --stack=67108864", "break umask"}, setup),
			timed:   timed, text: text, count: min(1, len(text)),
		})
	}
	// The plugin leaves a hook of the user's alone, and so is not called from it.
	const withoutHook = `python gdb.execute("define hook-stop\nend")`
	unused := func(what, text string, timed ...string) comparison {
		return comparison{
			what: what, against: "the same without jitbt's hook",
			ours: stopped(1000, []string{"run", "continue"}, timed, text),
			peer: stopped(1000, []string{withoutHook, "run", "continue"}, timed, text),
			goal: atMostTimes(1.1),
		}
	}
	selected := func(what string, depth int) comparison {
		return comparison{
			what: what, against: "select-frame 20, which needs no name",
			ours: stopped(depth, []string{"run"}, []string{"frame 20", "info frame"}, " in down [sparkplug] ("),
			peer: stopped(depth, []string{"run"}, []string{"select-frame 20"}, ""),
			goal: addsAtMost(20 * time.Millisecond),
		}
	}
	return []comparison{
		unused("100 stops in native code", "", slices.Repeat([]string{"continue"}, 100)...),
		unused("100 stepi in native code", "", slices.Repeat([]string{"stepi"}, 100)...),
		unused("bt, 1,000 script frames", " down [sparkplug]", "bt"),
		selected("frame 20, 100 script frames deep", 100),
		selected("frame 20, 100,000 script frames deep", 100_000),
	}, nil
}
