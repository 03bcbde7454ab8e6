// Package why tests what says why a thread runs or has died: faults, uncaught exceptions and async callers.
package why

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

type (
	document struct {
		Signal, Fault *signal
		Error         *exception
		Threads       []thread
	}
	signal struct {
		Name, Address, PC string
		Thread            int
	}
	exception struct {
		Class, Message, Value, Note string
		Frames                      []call
	}
	thread struct {
		ID       int
		Complete bool
		Frames   []call
	}
	call struct {
		PC, Function, File, Runtime, Note string
		Line, Column                      int
		Args                              []struct{ Name, Value string }
		Internal, Async, Faulted          bool
	}
)

func (c call) String() string {
	switch {
	case c.Internal:
		return c.Note
	case c.File == "" && len(c.Args) == 1:
		return fmt.Sprintf("%s(%s=%s)", c.Function, c.Args[0].Name, c.Args[0].Value)
	}
	return fmt.Sprintf("%s@%s:%d:%d", c.Function, c.File, c.Line, c.Column)
}

func command(t *testing.T, args ...string) *exec.Cmd {
	skip.Without(t, args[0])
	ctx, cancel := context.WithTimeout(t.Context(), harness.HangLimit)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + harness.ScratchDir}
	return cmd
}

func output(t *testing.T, args ...string) string {
	var errors strings.Builder
	cmd := command(t, args...)
	cmd.Stderr = &errors
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, harness.Abridge(string(out)), errors.String())
	}
	return string(out)
}

func jitbt(t *testing.T, args ...string) string {
	return output(t, append([]string{harness.CommandPath}, args...)...)
}

// gdb runs commands on a target, and returns what each has printed.
func gdb(t *testing.T, target []string, commands ...string) []string {
	const mark = "-- next --"
	harness.RequirePlugin(t)
	args := append([]string{harness.GDBPath, "-nx", "-batch", "-iex", "set debug-file-directory", "-iex", "source " + harness.PluginPath}, target...)
	for _, line := range commands {
		args = append(args, "-ex", "echo "+mark, "-ex", line)
	}
	return strings.Split(output(t, args...), mark)[1:]
}

func parse(t *testing.T, text string) (found document) {
	if err := json.NewDecoder(strings.NewReader(text[max(0, strings.Index(text, `{"format"`)):])).Decode(&found); err != nil {
		t.Fatalf("%v in:\n%s", err, harness.Abridge(text))
	}
	return found
}

// crash runs a program to its end, and returns its core and its output.
func crash(t *testing.T, args ...string) (core, printed string) {
	skip.Without(t, args[0])
	harness.CoreLimit(t)
	cmd := command(t, append([]string{"bash", "-c", `ulimit -Sc hard && exec "$@"`, "bash"}, args...)...)
	cmd.Dir = t.TempDir()
	out, _ := cmd.Output()
	// qemu writes the program's core under a name of its own.
	if emulated, _ := filepath.Glob(filepath.Join(cmd.Dir, "qemu_*.core")); emulated != nil {
		return emulated[0], string(out)
	}
	return harness.OnlyCore(t, cmd.Dir), string(out)
}

// A running program prints a line, and then waits for input.
type running struct {
	pid   string
	lines *bufio.Scanner
	input io.Writer
	cmd   *exec.Cmd
}

func start(t *testing.T, args ...string) *running {
	cmd := command(t, args...)
	cmd.Dir, cmd.Stderr = t.TempDir(), os.Stderr
	input, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cmd.Process.Kill()
		cmd.Wait()
	})
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, 1<<20)
	return &running{fmt.Sprint(cmd.Process.Pid), lines, input, cmd}
}

func compile(t *testing.T, compiler, source string, flags ...string) string {
	path := filepath.Join(t.TempDir(), strings.TrimSuffix(source, ".c"))
	output(t, append([]string{compiler, "-O2", "-pthread", "-o", path, harness.Program(source)}, flags...)...)
	return path
}

func onEach(t *testing.T, test func(*testing.T, string), names ...string) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}
