package sampler

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// DebianPython serves make test, and is the one that can import Debian's mypy.
const DebianPython = "/usr/bin/python3"

// CondaPython returns the path of a version from conda-forge. One that ends in "t" is free-threaded.
func CondaPython(version string) string {
	if version, free := strings.CutSuffix(version, "t"); free {
		return Installed("python-freethreading-"+version, "bin/python3")
	}
	return Installed("python-"+version, "bin/python3")
}

// PreparePython strips a copy of a CPython and builds its witness, both in dir.
// The options lack the script's arguments, and how many stops to make.
func PreparePython(ctx context.Context, python, dir string) (Options, error) {
	const places = `import sys, sysconfig; print(sys.prefix, sysconfig.get_path("include"), sep="\n", end="")`
	out, err := exec.CommandContext(ctx, python, "-Ic", places).Output()
	if err != nil {
		return Options{}, fmt.Errorf("%s: %w", python, err)
	}
	prefix, include, _ := strings.Cut(string(out), "\n")
	home, err := unpackWorkloads(dir)
	if err != nil {
		return Options{}, err
	}
	home = filepath.Join(home, "workloads/python")
	stripped, witness := filepath.Join(home, "python3"), filepath.Join(home, "witness.so")
	for _, command := range [][]string{
		// Without these, no debug file can be found for it.
		{"strip", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", "-o", stripped, python},
		{"gcc", "-O1", "-DNDEBUG", "-shared", "-fPIC", "-I", include, "-o", witness, filepath.Join(home, "witness.c")},
	} {
		if out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
			return Options{}, fmt.Errorf("%s: %w\n%s", command[0], err, out)
		}
	}
	return Options{
		Command: []string{stripped, "-B", filepath.Join(home, "work.py")},
		Env:     []string{"PYTHONHOME=" + prefix, "LD_PRELOAD=" + witness, "PYTHONHASHSEED=1"},
		Python:  python, Seed: 1, Pause: 20 * time.Millisecond,
	}, nil
}

// Python returns the Suite for the standard library's workloads and any others of work.py, which share the stops among them.
func Python(jit bool, others ...string) Suite {
	return func(ctx context.Context, python, scratch string, stops int) (Score, error) {
		names := append([]string{"compiler", "documents", "tasks", "tests"}, others...)
		return samplePython(ctx, python, scratch, names, Options{Stops: stops / len(names), JIT: jit})
	}
}

// PythonSteps returns the Suite that stops at each instruction of the evaluation loop, and
// of generated code, in a program that does little but enter and leave frames.
func PythonSteps(jit bool) Suite {
	return func(ctx context.Context, python, scratch string, stops int) (Score, error) {
		name := "transfers"
		if jit {
			name = "hot_transfers"
		}
		return samplePython(ctx, python, scratch, []string{name}, Options{Stops: stops, Gap: 1, JIT: jit})
	}
}

func samplePython(ctx context.Context, python, scratch string, names []string, plan Options) (Score, error) {
	prepared, err := PreparePython(ctx, python, scratch)
	if err != nil {
		return nil, err
	}
	total := Score{}
	for _, name := range names {
		options := prepared
		options.Command = slices.Concat(prepared.Command, []string{name})
		options.Stops, options.Gap, options.JIT = plan.Stops, plan.Gap, plan.JIT
		if name == "mypy" {
			options.Pause *= 5 // so that the stops span a whole check
		}
		score, err := Run(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		total.add(score)
	}
	return total, nil
}
