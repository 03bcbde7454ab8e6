package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() {
	register("pid-erlang", benchErlang)
	register("core-erlang", benchErlangCore)
	register("stops-erlang", func(*workspace) ([]comparison, error) {
		const stops, missesPerThousand = 1000, 1
		var engines []sampledEngine
		for _, release := range []string{"25", "27", "28", "29"} {
			engines = append(engines, sampledEngine{"OTP " + release, sampler.ErlangPath(release)})
		}
		return nil, scoreStopsAgainst(missesPerThousand, sampler.Erlang("compiler", 0), stops, engines)
	})
}

// erlangInputs keeps the pipes open by which programs/crowd.erl lives, so that it ends when we do.
var erlangInputs []io.Closer

func (w *workspace) startErlang(release string, processes int) (*exec.Cmd, error) {
	erl := sampler.ErlangPath(release)
	if _, err := w.run(erl, "-noinput", "-eval", `{ok, _} = compile:file("programs/crowd"), halt()`); err != nil {
		return nil, err
	}
	// gcore writes out all that is reserved, hence the limits.
	cmd := exec.Command(erl, "+MIscs", "32", "-noinput", "-run", "crowd", "main", strconv.Itoa(processes))
	cmd.Dir, cmd.Env = w.dir, append(cmd.Environ(), "MALLOC_ARENA_MAX=1")
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		return nil, err
	}
	erlangInputs = append(erlangInputs, input)
	_, err := bufio.NewReader(output).ReadString('\n')
	return cmd, err
}

// benchErlang takes a stripped emulator, and one that has symbols.
func benchErlang(w *workspace) (comparisons []comparison, err error) {
	for _, release := range []string{"25", "29"} {
		beam, err := w.startErlang(release, 100)
		if err != nil {
			return nil, err
		}
		pid := strconv.Itoa(beam.Process.Pid)
		want := wantCounts{` in crowd:down/1 \[erlang\] .*crowd\.erl:21$`: 20, `Backtrace stopped`: 0}
		comparisons = append(comparisons, w.pidAgainstGDB("OTP "+release, pid, want))
	}
	return comparisons, nil
}

// benchErlangCore has gdb do far less than jitbt, as it knows no Erlang process.
func benchErlangCore(w *workspace) (comparisons []comparison, err error) {
	const processes, callsInEight = 100_000, 0 + 1 + 2 + 3 + 4 + 5 + 6 + 7
	// A wantCounts would take many times as long as the work that it checks.
	check := func(out string) error {
		waits, calls := strings.Count(out, " in crowd:wait/0 ["), strings.Count(out, " in crowd:nest/2 [")
		if waits != processes || calls != processes/8*callsInEight {
			return fmt.Errorf("%d processes wait under %d calls:\n%s", waits, calls, excerpt(out))
		}
		return nil
	}
	for _, release := range []string{"25", "29"} {
		beam, err := w.startErlang(release, processes)
		if err != nil {
			return nil, err
		}
		pid, core := strconv.Itoa(beam.Process.Pid), "core-erlang-"+release
		emulator, linkErr := os.Readlink(filepath.Join("/proc", pid, "exe"))
		_, err = w.run(w.gdb, "-nx", "-batch", "-p", pid, "-ex", "gcore "+core)
		_ = beam.Process.Kill()
		if _ = beam.Wait(); err != nil || linkErr != nil {
			return nil, errors.Join(err, linkErr)
		}
		comparisons = append(comparisons, comparison{
			what: "core, 100,000 Erlang processes, OTP " + release, against: "stock gdb, which shows none",
			ours: w.wholeProcess("", check, w.jitbt(), "core", core, "--green", "--full"),
			peer: w.wholeProcess("", wantCounts{`^Thread 1 `: 1}.check, w.gdb, "-nx", "-batch", "-ex", "thread apply all bt", emulator, core),
			goal: goal{"< 1s", func(ours, _ cost) bool { return ours.cpu < time.Second }}.underMB(200),
		})
	}
	return comparisons, nil
}
