package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// A server is a program that times its own pauses, as programs/serve.js describes. It ends when we do.
type server struct {
	pid, dir string
	answers  *bufio.Reader
	cmd      *exec.Cmd
}

func (w *workspace) startServer(name string, args ...string) (_ *server, err error) {
	cmd := exec.Command(name, args...)
	if cmd.Dir, err = os.MkdirTemp(w.dir, "server-"); err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{strconv.Itoa(cmd.Process.Pid), cmd.Dir, bufio.NewReader(output), cmd}
	_, err = s.longestPause() // it answers once it is in place
	return s, err
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

// longestPause returns the longest time for which the server has not run since it was last asked.
func (s *server) longestPause() (pause time.Duration, err error) {
	if err := os.WriteFile(filepath.Join(s.dir, "ask"), nil, 0o600); err != nil {
		return 0, err
	}
	if _, err := fmt.Fscanln(s.answers, &pause); err != nil {
		return 0, fmt.Errorf("the server does not answer: %w", err)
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

func pauseUnder(limit time.Duration) goal {
	return goal{fmt.Sprint("< ", limit), func(ours, _ cost) bool { return ours.cpu < limit }}
}

// pauseIn compares the pauses that the two sides of a reading cause.
func (s *server) pauseIn(what string, read comparison) comparison {
	return comparison{
		what: "pause, " + what, against: read.against,
		ours: s.pauseDuring(read.ours), peer: s.pauseDuring(read.peer), goal: pauseUnder(10 * time.Millisecond),
	}
}
