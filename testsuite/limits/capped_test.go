package limits

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

const capKiB = 1 << 20

// A cappedDir is a folder in which programs run under a cap of 1 GiB on memory.
type cappedDir struct {
	*testing.T
	dir string
}

func newCappedDir(t *testing.T) cappedDir {
	t.Parallel()
	skip.Without(t, "gcc", harness.CommandPath)
	return cappedDir{t, t.TempDir()}
}

func (c cappedDir) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c cappedDir) path(name string) string { return filepath.Join(c.dir, name) }

func (c cappedDir) write(name string, data []byte) { c.check(os.WriteFile(c.path(name), data, 0o644)) }

func (c cappedDir) shell(line string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*harness.HangLimit)
	c.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-ec", line, "sh"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "TMPDIR=" + c.dir, "PROGRAMS=" + harness.ProgramsDir}
	return cmd
}

func (c cappedDir) sh(line string) {
	c.Helper()
	harness.MustRun(c, c.shell(line))
}

// capped runs a program under "ulimit FLAG", and requires its exit status and a match for its errors.
func (c cappedDir) capped(flag string, out io.Writer, status int, errors string, args ...string) {
	c.Helper()
	var errs strings.Builder
	cmd := c.shell("ulimit "+flag+" "+strconv.Itoa(capKiB)+`; exec "$@"`, args...)
	cmd.Stdout, cmd.Stderr = out, &errs
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != status || !regexp.MustCompile(errors).MatchString(errs.String()) || strings.Contains(errs.String(), "goroutine ") {
		c.Fatalf("ulimit %s; %s: %v, want exit status %d and %q\n%s", flag, args, err, status, errors, harness.Abridge(errs.String()))
	}
	if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; peak > capKiB {
		c.Errorf("%s had %d KiB resident", args, peak)
	}
}

// start runs a program until it prints, and returns its id and a way to end it with a core.
func (c cappedDir) start(line string) (pid string, dump func(name string)) {
	cmd := c.shell("exec " + line)
	out, err := cmd.StdoutPipe()
	c.check(err)
	c.check(cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	c.check(err)
	return strconv.Itoa(cmd.Process.Pid), func(name string) {
		c.check(unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_CORE, harness.CoreLimit(c), nil))
		c.check(cmd.Process.Signal(syscall.SIGABRT))
		_ = cmd.Wait()
		c.check(os.Rename(harness.OnlyCore(c, c.dir), c.path(name)))
	}
}
