package testsuite

import (
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestCommand(t *testing.T) { runScripts(t, "command") }

func init() {
	commands["jitbt"] = (*script).jitbt
	commands["frames"] = (*script).frames
	commands["cutframes"] = (*script).cutFrames
	commands["abort"] = (*script).abort
	commands["release"] = (*script).release
}

// runJitbt runs the command away from the machine's settings, and requires its exit status.
func (s *script) runJitbt(status int, args []string) (stdout, stderr string) {
	require(s.t, commandPath)
	ctx, cancel := context.WithTimeout(context.Background(), hangLimit)
	defer cancel()
	var out, errs strings.Builder
	cmd := exec.CommandContext(ctx, commandPath, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.MkAbs("."), &out, &errs
	cmd.Env = []string{"PATH=" + s.Getenv("PATH"), "HOME=" + s.Getenv("WORK"), "TMPDIR=" + s.Getenv("TMPDIR")}
	err := cmd.Run()
	// A Go program that panics exits with 2, as jitbt does when it can read nothing.
	if cmd.ProcessState.ExitCode() != status || strings.Contains(errs.String(), "\ngoroutine ") {
		s.Fatalf("jitbt %s: %v, want exit status %d\n%s%s", strings.Join(args, " "), err, status, abridge(out.String()), abridge(errs.String()))
	}
	return out.String(), errs.String()
}

func (s *script) number(text string) int {
	n, err := strconv.Atoi(text)
	s.Check(err)
	return n
}

func (s *script) jitbt(args []string) {
	status := 0
	if len(args) > 1 && args[0] == "-exit" {
		status, args = s.number(args[1]), args[2:]
	}
	stdout, stderr := s.runJitbt(status, args)
	io.WriteString(s.Stdout(), stdout)
	io.WriteString(s.Stderr(), stderr)
}

func (s *script) frames(args []string) {
	s.usage(len(args) > 1, "frames REPORT WANT...")
	threads, wants := parseJSON(s, s.ReadFile(args[0])), args[1:]
	if len(threads) != len(wants) {
		s.Fatalf("the report has %d threads, want %d", len(threads), len(wants))
	}
	for i, want := range wants {
		checkShape(s, threads[i].Frames, s.ReadFile(want))
	}
}

func (s *script) cutFrames(args []string) {
	s.usage(len(args) == 3, "cutframes REPORT WHOLE COUNT")
	cut, whole := parseJSON(s, s.ReadFile(args[0]))[0], parseJSON(s, s.ReadFile(args[1]))[0]
	if cut.Complete || cut.Stop == "" {
		s.Fatalf("the stack does not say that it is cut short")
	}
	n := len(cut.Frames)
	if n < s.number(args[2]) || n >= len(whole.Frames) || !slices.Equal(cut.Frames, whole.Frames[:n]) {
		s.Fatalf("these %d frames are not the first %s or more of the whole stack:\n%s", n, args[2], listFrames(cut.Frames))
	}
}

func (s *script) abort(args []string) {
	s.usage(len(args) == 1, "abort CORE")
	s.Check(os.Rename(s.abortWithCore(s.live), s.MkAbs(args[0])))
}

func (s *script) release(args []string) {
	s.usage(len(args) == 1, "release VAR")
	s.Setenv(args[0], strconv.Itoa(s.detachStopped(s.live)))
}
