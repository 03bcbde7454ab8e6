package main

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() {
	register("pid-python", benchPython)
	register("core-python", benchPythonCore)
	register("pid-python-scaling", benchPythonScaling)
	register("pid-tasks", benchTasks)
}

const crowdThreads, crowdDepth = 50, 21

var (
	pystack = sampler.Installed("pystack-1.6", "bin/pystack")
	pySpy   = sampler.Installed("py-spy-0.4", "bin/py-spy")

	pystackCalls = wantCounts{`\(Python\) File ".*crowd\.py", line \d+, in descend$`: crowdThreads * crowdDepth}
	pystackGoal  = timesFaster(10).underMB(50)
)

// A crowd is a running programs/crowd.py.
type crowd struct {
	*server
	label, python string
	calls         wantCounts // in jitbt's output
}

func (w *workspace) startCrowd(python string, threads, depth, tasks int) (crowd, error) {
	// gcore would write out all that each of malloc's arenas has reserved.
	s, err := w.startServer("env", "MALLOC_ARENA_MAX=1", python, filepath.Join(w.dir, "programs/crowd.py"),
		strconv.Itoa(threads), strconv.Itoa(depth), strconv.Itoa(tasks))
	return crowd{server: s, python: python, calls: wantCounts{` in descend \[python\] \(depth=\d+\) at .*crowd\.py:\d+$`: threads * depth}}, err
}

// strippedPython copies Debian's without its links to debug files, so that python3-dbg does not change the figures.
func (w *workspace) strippedPython() (string, error) {
	python := filepath.Join(w.dir, "python3")
	if _, err := os.Stat(python); err == nil {
		return python, nil
	}
	_, err := w.run("objcopy", "-R", ".gnu_debuglink", "-R", ".note.gnu.build-id", "/usr/bin/python3", python)
	return python, err
}

// startCrowds takes one interpreter that is stripped, and one that comes with its DWARF.
func (w *workspace) startCrowds() ([]crowd, error) {
	python, err := w.strippedPython()
	if err != nil {
		return nil, err
	}
	debian, debianErr := w.startCrowd(python, crowdThreads, crowdDepth, 0)
	conda, condaErr := w.startCrowd(sampler.Installed("python-3.13", "bin/python3"), crowdThreads, crowdDepth, 0)
	debian.label, conda.label = "50 Python threads, stripped", "50 Python threads, with DWARF"
	if err := errors.Join(debianErr, condaErr); err != nil {
		return nil, err
	}
	return []crowd{debian, conda}, nil
}

func benchPython(w *workspace) (comparisons []comparison, err error) {
	crowds, err := w.startCrowds()
	for _, c := range crowds {
		ours := w.wholeProcess("", c.calls.check, w.jitbt(), "pid", c.pid, "--full")
		spyCalls := wantCounts{` descend \(crowd\.py:\d+\)$`: crowdThreads * crowdDepth}
		comparisons = append(comparisons, comparison{
			what: "pid, " + c.label, against: "pystack remote --native", ours: ours,
			peer: w.wholeProcess("", pystackCalls.check, pystack, "remote", "--native", c.pid), goal: pystackGoal,
		}, comparison{
			what: "pid, " + c.label, against: "py-spy dump --native", ours: ours,
			peer: w.wholeProcess("", spyCalls.check, pySpy, "dump", "--native", "--pid", c.pid),
		})
	}
	return comparisons, err
}

func benchPythonCore(w *workspace) (comparisons []comparison, err error) {
	crowds, err := w.startCrowds()
	for _, c := range crowds {
		core := "core-python-" + c.pid
		if _, err := w.run(w.gdb, "-nx", "-batch", "--readnever", "-p", c.pid, "-ex", "gcore "+core); err != nil {
			return nil, err
		}
		comparisons = append(comparisons, comparison{
			what: "core, " + c.label, against: "pystack core --native",
			ours: w.wholeProcess("", c.calls.check, w.jitbt(), "core", core, "--full"),
			peer: w.wholeProcess("", pystackCalls.check, pystack, "core", "--native", core, c.python), goal: pystackGoal,
		})
	}
	return comparisons, err
}

func benchPythonScaling(w *workspace) ([]comparison, error) {
	python, err := w.strippedPython()
	if err != nil {
		return nil, err
	}
	linear := atMostTimes(10)
	var failures []error
	stacks := func(threads, depth int) measurement {
		c, err := w.startCrowd(python, threads, depth, 0)
		if err != nil {
			failures = append(failures, err)
			return nil
		}
		return w.wholeProcess("", c.calls.check, w.jitbt(), "pid", c.pid, "--full")
	}
	comparisons := []comparison{
		{what: "pid, 2,000 Python threads", against: "200 threads", ours: stacks(2000, crowdDepth), peer: stacks(200, crowdDepth), goal: linear},
		{what: "pid, 100,000 Python calls", against: "10,000 calls", ours: stacks(1, 100_000), peer: stacks(1, 10_000), goal: linear},
	}
	return comparisons, errors.Join(failures...)
}

func benchTasks(w *workspace) ([]comparison, error) {
	const tasks = 10_000
	python, err := w.strippedPython()
	if err != nil {
		return nil, err
	}
	c, err := w.startCrowd(python, 0, 0, tasks)
	if err != nil {
		return nil, err
	}
	ours := w.wholeProcess("", wantCounts{`"Task-\d+"`: tasks + 1}.check, w.jitbt(), "pid", c.pid, "--green", "--full")
	peer := w.wholeProcess("", wantCounts{` in main \[python\] `: 1}.check, w.jitbt(), "pid", c.pid)
	return []comparison{{
		what: "pause, 10,000 asyncio tasks", against: "the same without --green",
		ours: c.pauseDuring(ours), peer: c.pauseDuring(peer), goal: pauseUnder(200 * time.Millisecond),
	}}, nil
}
