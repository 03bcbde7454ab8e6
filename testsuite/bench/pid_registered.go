package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
)

func init() { register("pid-registered", benchRegistered) }

// benchRegistered stops in the oldest object, which is the last on every list.
func benchRegistered(w *workspace) ([]comparison, error) {
	pid, err := w.startORC(5000)
	if err != nil {
		return nil, err
	}
	want := wantCounts{` (inner|middle|outer|start) .*chain\.c:\d$`: 4, ` main \(`: 1}
	attach := w.wholeProcess("", want.check, w.gdb, "-nx", "-batch", "-p", pid, "-ex", "bt")
	return []comparison{{
		what: "pid, 5,000 registered functions", against: "stock gdb -p, bt",
		ours: w.wholeProcess("", want.check, w.jitbt(), "pid", pid),
		peer: sync.OnceValues(attach), // it takes many seconds
		goal: timesFaster(50),
	}}, nil
}

// startORC runs the test suite's ORC host until it waits in generated code. The
// host ends when its input does, which is when we exit.
func (w *workspace) startORC(functions int) (pid string, err error) {
	sources, err := filepath.Abs("testsuite/registered/programs")
	if err != nil {
		return "", err
	}
	if _, err := w.run("sh", "-ec", `
		gcc -o orc_host "$0/orc_host.c" $(llvm-config-14 --cflags --ldflags --libs)
		clang-14 -O1 -g -fomit-frame-pointer -fno-optimize-sibling-calls -S -emit-llvm "$0/chain.c"`, sources); err != nil {
		return "", err
	}
	host := exec.Command("./orc_host", "listener", "chain.ll", strconv.Itoa(functions))
	host.Dir = w.dir
	if _, err := host.StdinPipe(); err != nil {
		return "", err
	}
	output, err := host.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := host.Start(); err != nil {
		return "", err
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		return "", fmt.Errorf("orc_host did not reach its generated code: %w", err)
	}
	go host.Wait() // which keeps its input open
	return strconv.Itoa(host.Process.Pid), nil
}
