package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() {
	register("pid-go", benchGo)
	register("core-goroutines", benchGoroutines)
	register("stops-go", func(*workspace) ([]comparison, error) {
		const stops, missesPerThousand = 1000, 1
		return nil, scoreStopsAgainst(missesPerThousand, sampler.GoCompiler, stops, []sampledEngine{{"Go, installed", "go"}, {"Go 1.22", sampler.OlderGo()}})
	})
}

func (w *workspace) startGo(goroutines int) (*server, error) {
	if _, err := w.run("go", "build", "-ldflags=-s -w", "-o", "serve-go", "programs/serve.go"); err != nil {
		return nil, err
	}
	return w.startServer(filepath.Join(w.dir, "serve-go"), strconv.Itoa(goroutines))
}

func benchGo(w *workspace) ([]comparison, error) {
	program, err := w.startGo(100)
	if err != nil {
		return nil, err
	}
	want := wantCounts{` in main\.down \[go\] `: 21, `^Backtrace stopped`: 0}
	return []comparison{w.pidAgainstGDB("Go", program.pid, want)}, nil
}

// benchGoroutines has gdb do far less than jitbt, as it knows only the threads.
func benchGoroutines(w *workspace) ([]comparison, error) {
	const goroutines = 100_000
	program, err := w.startGo(goroutines)
	if err != nil {
		return nil, err
	}
	core, err := program.abort()
	check := func(out string) error {
		if got := strings.Count(out, "(blocked on chan receive 0x"); got < goroutines {
			return fmt.Errorf("%d goroutines wait, want %d:\n%s", got, goroutines, excerpt(out))
		}
		return nil
	}
	return []comparison{{
		what: "core, 100,000 goroutines", against: "stock gdb, threads only",
		ours: w.wholeProcess("", check, w.jitbt(), "core", core, "--green"),
		peer: w.wholeProcess("", wantCounts{`^Thread 1 `: 1}.check, w.gdb, "-nx", "-batch", "-ex", "thread apply all bt", "serve-go", core),
		goal: goal{"< 1s", func(ours, _ cost) bool { return ours.cpu < time.Second }}.underMB(200),
	}}, err
}

// abort has the kernel dump the server, and returns the core's path.
func (s *server) abort() (string, error) {
	pid, limit := s.cmd.Process.Pid, unix.Rlimit{}
	if err := unix.Getrlimit(unix.RLIMIT_CORE, &limit); err != nil {
		return "", err
	}
	limit.Cur = limit.Max
	if err := errors.Join(unix.Prlimit(pid, unix.RLIMIT_CORE, &limit, nil), s.cmd.Process.Signal(unix.SIGABRT)); err != nil {
		return "", err
	}
	_ = s.cmd.Wait()
	cores, _ := filepath.Glob(filepath.Join(s.dir, "core*"))
	if len(cores) != 1 {
		return "", errors.New("this machine does not write cores to the working folder")
	}
	return cores[0], nil
}
