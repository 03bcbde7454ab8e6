package main

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() {
	register("pid-dotnet", benchDotNet)
	register("stops-dotnet", func(*workspace) ([]comparison, error) {
		const stops, missesPerThousand = 1000, 1
		score := func(workload string, engines ...sampledEngine) error {
			return scoreStopsAgainst(missesPerThousand, sampler.DotNet(workload, sampler.Options{Seed: 1}), stops, engines)
		}
		return nil, errors.Join(
			score("csc", sampledEngine{".NET 10, the C# compiler", sampler.DotNetPath("10")}),
			score("library", sampledEngine{".NET 8", sampler.DotNetPath("8")}, sampledEngine{".NET 9", sampler.DotNetPath("9")}))
	})
}

func benchDotNet(w *workspace) (comparisons []comparison, err error) {
	if err := sampler.CompileCSharp(context.Background(), w.dir, "Serve", "programs/Serve.cs"); err != nil {
		return nil, err
	}
	for _, major := range []string{"8", "10"} {
		server, err := w.startServer("env", append(sampler.DotNetEnv(w.dir), sampler.DotNetPath(major), filepath.Join(w.dir, "Serve.dll"))...)
		if err != nil {
			return nil, err
		}
		const threads, depth = 9, 20
		want := wantCounts{` in Serve\.Down \[jit\] \(\) at .*Serve\.cs:15$`: threads * depth, ` in Serve\.Main `: 1, `^Backtrace stopped`: 0}
		ours := w.wholeProcess("", want.check, w.jitbt(), "pid", server.pid, "--full")
		attach := w.wholeProcess("", wantCounts{`^Thread 1 `: 1}.check, w.gdb, "-nx", "-batch", "-p", server.pid, "-ex", "thread apply all bt")
		comparisons = append(comparisons, comparison{
			what: "pid, .NET " + major, against: "stock gdb -p, all threads",
			ours: ours, peer: attach, goal: timesFaster(20).underMB(100),
		}, comparison{
			what: "pause, .NET " + major, against: "stock gdb -p, all threads",
			ours: server.pauseDuring(ours), peer: server.pauseDuring(attach),
			goal: pauseUnder(10 * time.Millisecond),
		})
	}
	return comparisons, nil
}
