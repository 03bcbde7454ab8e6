package main

import (
	"context"
	"errors"
	"path/filepath"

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
		read := w.pidAgainstGDB(".NET "+major, server.pid, want)
		comparisons = append(comparisons, read, server.pauseIn(".NET "+major, read))
	}
	return comparisons, nil
}
