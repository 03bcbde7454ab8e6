// Package oncall tests what a person on call reads first: --brief, and --samples.
package oncall

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestScripts(t *testing.T) { harness.Run(t, "usage") }

// A subject is a program that has said "ready" on its standard error. It runs until the test ends.
type subject struct {
	*exec.Cmd
	pid   string
	input io.Closer
}

func start(t *testing.T, name string, args ...string) *subject {
	t.Helper()
	skip.Without(t, name)
	cmd := exec.Command(name, args...)
	input, inputErr := cmd.StdinPipe()
	said, err := cmd.StderrPipe()
	if err := errors.Join(inputErr, err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	if line, _ := bufio.NewReader(said).ReadString('\n'); line != "ready\n" {
		t.Fatalf("%s says %q", name, line)
	}
	return &subject{cmd, strconv.Itoa(cmd.Process.Pid), input}
}

// compile builds a C file of programs, and returns the path of the result.
func compile(t *testing.T, source string, flags ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), strings.TrimSuffix(source, ".c"))
	harness.MustRun(t, exec.Command("gcc", append(flags, "-O1", "-g", "-pthread", "-o", output, harness.Program(source))...))
	return output
}

// jitbt returns the standard output and error of a run whose exit status is at most worst.
func jitbt(t *testing.T, worst int, args ...string) (string, string) {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(harness.CommandPath, args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(cmd.Environ(), "DEBUGINFOD_URLS=")
	if err := cmd.Run(); err != nil && (cmd.ProcessState == nil || uint(cmd.ProcessState.ExitCode()) > uint(worst)) {
		t.Fatalf("jitbt %q: %v\n%s%s", args, err, &stderr, harness.Abridge(stdout.String()))
	}
	return stdout.String(), stderr.String()
}

// waitFor returns once a file matches a pattern.
func waitFor(t *testing.T, path, pattern string) {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if text, err := os.ReadFile(path); wanted.Match(text) {
			return
		} else if time.Since(start) > harness.HangLimit {
			t.Fatalf("%s does not match %s: %v\n%s", path, pattern, err, text)
		}
	}
}

// A screen has about this many lines and columns.
const screenLines, screenColumns = 40, 130
