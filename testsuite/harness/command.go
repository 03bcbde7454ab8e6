package harness

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/testsuite/skip"
)

func init() {
	Commands["jitbt"] = (*Script).jitbt
	Commands["frames"] = (*Script).frames
	Commands["cutframes"] = (*Script).cutFrames
	Commands["abort"] = (*Script).abort
	Commands["release"] = (*Script).release
	Commands["perfmap"] = (*Script).perfMap
}

// RunJitbt runs the command away from the machine's settings, and requires its exit status.
func (s *Script) RunJitbt(status int, args []string) (stdout, stderr string) {
	skip.Without(s.T, CommandPath)
	ctx, cancel := context.WithTimeout(context.Background(), HangLimit)
	defer cancel()
	var out, errs strings.Builder
	cmd := exec.CommandContext(ctx, CommandPath, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.MkAbs("."), &out, &errs
	cmd.Env = []string{"PATH=" + s.Getenv("PATH"), "HOME=" + s.Getenv("WORK"), "TMPDIR=" + s.Getenv("TMPDIR")}
	err := cmd.Run()
	// A Go program that panics exits with 2, as jitbt does when it can read nothing.
	if cmd.ProcessState.ExitCode() != status || strings.Contains(errs.String(), "\ngoroutine ") {
		s.Fatalf("jitbt %s: %v, want exit status %d\n%s%s", strings.Join(args, " "), err, status, Abridge(out.String()), Abridge(errs.String()))
	}
	return out.String(), errs.String()
}

func (s *Script) number(text string) int {
	n, err := strconv.Atoi(text)
	s.Check(err)
	return n
}

func (s *Script) jitbt(args []string) {
	status := 0
	if len(args) > 1 && args[0] == "-exit" {
		status, args = s.number(args[1]), args[2:]
	}
	stdout, stderr := s.RunJitbt(status, args)
	io.WriteString(s.Stdout(), stdout)
	io.WriteString(s.Stderr(), stderr)
}

func (s *Script) frames(args []string) {
	s.Usage(len(args) > 1, "frames REPORT WANT...")
	threads, wants := ParseJSON(s, s.ReadFile(args[0])), args[1:]
	if len(threads) != len(wants) {
		s.Fatalf("the report has %d threads, want %d", len(threads), len(wants))
	}
	for i, want := range wants {
		CheckShape(s, threads[i].Frames, s.ReadFile(want))
	}
}

func (s *Script) cutFrames(args []string) {
	s.Usage(len(args) == 3, "cutframes REPORT WHOLE COUNT")
	cut, whole := ParseJSON(s, s.ReadFile(args[0]))[0], ParseJSON(s, s.ReadFile(args[1]))[0]
	if cut.Complete || cut.Stop == "" {
		s.Fatalf("the stack does not say that it is cut short")
	}
	n := len(cut.Frames)
	if n < s.number(args[2]) || n >= len(whole.Frames) || !slices.Equal(cut.Frames, whole.Frames[:n]) {
		s.Fatalf("these %d frames are not the first %s or more of the whole stack:\n%s", n, args[2], ListFrames(cut.Frames))
	}
}

func (s *Script) abort(args []string) {
	s.Usage(len(args) == 1, "abort CORE")
	s.Check(os.Rename(s.abortWithCore(s.Live), s.MkAbs(args[0])))
}

func (s *Script) release(args []string) {
	s.Usage(len(args) == 1, "release VAR")
	s.Setenv(args[0], strconv.Itoa(s.detachStopped(s.Live)))
}

func (s *Script) perfMap(args []string) {
	s.Usage(len(args) == 1, "perfmap VAR")
	pid := s.Getenv("PID")
	if s.launched == nil {
		pid = strconv.Itoa(s.GDB.PID())
	}
	path := fmt.Sprintf("/tmp/perf-%s.map", pid)
	s.Defer(func() { os.Remove(path) })
	s.Setenv(args[0], path)
}
