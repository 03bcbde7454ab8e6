package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() { register("pid-node", benchNode) }

// benchNode takes one node that is a single executable, and one that has libnode.so.
func benchNode(w *workspace) (comparisons []comparison, err error) {
	for _, major := range []string{"20", "24"} {
		node, err := w.startNode(major)
		if err != nil {
			return nil, err
		}
		want := tally{` in down \[\w+\] .* at .*serve\.js:21$`: 20, ` in _start \(`: 1}
		ours := w.wholeProcess("", want.check, w.jitbt(), "pid", node.pid, "--full")
		attach := w.wholeProcess("", tally{`^Thread 1 `: 1}.check, w.gdb, "-nx", "-batch", "-p", node.pid, "-ex", "thread apply all bt")
		comparisons = append(comparisons, comparison{
			what: "pid, node " + major, against: "stock gdb -p, all threads",
			ours: ours, peer: attach, goal: timesFaster(20).underMB(100),
		}, comparison{
			what: "pause, node " + major, against: "stock gdb -p, all threads",
			ours: node.pauseDuring(ours), peer: node.pauseDuring(attach),
			goal: goal{"< 10ms", func(ours, _ cost) bool { return ours.cpu < 10*time.Millisecond }},
		})
	}
	return comparisons, nil
}

// A server is a running programs/serve.js. It ends when we do.
type server struct {
	pid, dir string
	answers  *bufio.Reader
}

func (w *workspace) startNode(major string) (*server, error) {
	node := exec.Command(sampler.NodePath(major), filepath.Join(w.dir, "programs/serve.js"))
	node.Dir = filepath.Join(w.dir, "node-"+major)
	if err := os.Mkdir(node.Dir, 0o700); err != nil {
		return nil, err
	}
	output, err := node.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := node.Start(); err != nil {
		return nil, err
	}
	s := &server{strconv.Itoa(node.Process.Pid), node.Dir, bufio.NewReader(output)}
	_, err = s.longestPause() // it answers once it is in place
	return s, err
}

// longestPause returns the longest time for which the server has not run since it was last asked.
func (s *server) longestPause() (pause time.Duration, err error) {
	if err := os.WriteFile(filepath.Join(s.dir, "ask"), nil, 0o600); err != nil {
		return 0, err
	}
	if _, err := fmt.Fscanln(s.answers, &pause); err != nil {
		return 0, fmt.Errorf("node does not answer: %w", err)
	}
	return pause, nil
}

// pauseDuring costs a tool by the pause that the server feels, in place of its CPU time.
func (s *server) pauseDuring(tool measurement) measurement {
	return func() (cost, error) {
		if _, err := s.longestPause(); err != nil {
			return cost{}, err
		}
		if _, err := tool(); err != nil {
			return cost{}, err
		}
		pause, err := s.longestPause()
		return cost{cpu: pause}, err
	}
}
