package sampler

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// haskellWorkloads are the arguments that workloads/haskell/Main.hs takes.
var haskellWorkloads = []string{"pure", "allocation", "exceptions", "stm", "calls", "callbacks", "ledger"}

// buildHaskell compiles the workloads in a new folder under scratch, and returns
// the program with the plain runtime and with the threaded one.
func buildHaskell(ctx context.Context, ghc, scratch string) (programs []string, err error) {
	home, err := unpackWorkloads(scratch)
	if err != nil {
		return nil, err
	}
	for _, way := range []string{"single-threaded", "threaded"} {
		cmd := exec.CommandContext(ctx, ghc, "-v0", "-O2", "-no-pie", "-no-hs-main", "Main.hs", "host.c", "-o", way)
		if way == "threaded" {
			cmd.Args = append(cmd.Args, "-threaded")
		}
		cmd.Dir = filepath.Join(home, "workloads", "haskell")
		cmd.Env = append(cmd.Environ(), "PATH="+filepath.Dir(cmd.Path)+":"+os.Getenv("PATH"))
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", ghc, err, out)
		}
		programs = append(programs, filepath.Join(cmd.Dir, way))
	}
	return programs, nil
}

// Haskell is the Suite for a compiler. It runs each workload with both of its runtimes.
func Haskell(ctx context.Context, ghc, scratch string, stops int) (Score, error) {
	programs, err := buildHaskell(ctx, ghc, scratch)
	if err != nil {
		return nil, err
	}
	total := Score{}
	for _, program := range programs {
		for _, workload := range haskellWorkloads {
			score, err := Run(ctx, Options{Command: []string{program, workload}, Haskell: true, Stops: stops, Seed: 1, Rest: 3})
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", workload, filepath.Base(program), err)
			}
			total.add(score)
		}
	}
	return total, nil
}
