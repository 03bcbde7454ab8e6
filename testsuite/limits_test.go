package testsuite

import (
	"bufio"
	"bytes"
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
)

const capKiB = 1 << 20

// A cell is a folder in which programs run under a cap of 1 GiB on memory.
type cell struct {
	*testing.T
	dir string
}

func newCell(t *testing.T) cell {
	t.Parallel()
	require(t, "gcc", commandPath)
	return cell{t, t.TempDir()}
}

func (c cell) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c cell) path(name string) string { return filepath.Join(c.dir, name) }

func (c cell) write(name string, data []byte) { c.check(os.WriteFile(c.path(name), data, 0o644)) }

func (c cell) shell(line string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*hangLimit)
	c.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-ec", line, "sh"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "TMPDIR=" + c.dir, "PROGRAMS=" + programsDir}
	return cmd
}

func (c cell) sh(line string) {
	c.Helper()
	if out, err := c.shell(line).CombinedOutput(); err != nil {
		c.Fatalf("%s: %v\n%s", line, err, out)
	}
}

// capped runs a program under "ulimit FLAG", and requires its exit status and a match for its errors.
func (c cell) capped(flag string, out io.Writer, status int, errors string, args ...string) {
	c.Helper()
	var errs strings.Builder
	cmd := c.shell("ulimit "+flag+" "+strconv.Itoa(capKiB)+`; exec "$@"`, args...)
	cmd.Stdout, cmd.Stderr = out, &errs
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != status || !regexp.MustCompile(errors).MatchString(errs.String()) || strings.Contains(errs.String(), "goroutine ") {
		c.Fatalf("ulimit %s; %s: %v, want exit status %d and %q\n%s", flag, args, err, status, errors, abridge(errs.String()))
	}
	if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; peak > capKiB {
		c.Errorf("%s had %d KiB resident", args, peak)
	}
}

// start runs a program until it prints, and returns its id and a way to end it with a core.
func (c cell) start(line string) (pid string, dump func(name string)) {
	cmd := c.shell("ulimit -c unlimited; exec " + line)
	out, err := cmd.StdoutPipe()
	c.check(err)
	c.check(cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	c.check(err)
	return strconv.Itoa(cmd.Process.Pid), func(name string) {
		c.check(cmd.Process.Signal(syscall.SIGABRT))
		_ = cmd.Wait()
		cores, _ := filepath.Glob(c.path("core*"))
		if len(cores) != 1 {
			c.Skip("the kernel does not write cores into the working folder")
		}
		c.check(os.Rename(cores[0], c.path(name)))
	}
}

// A tally counts a word in what is written to it.
type tally struct {
	word, tail []byte
	count      int
}

func (t *tally) Write(p []byte) (int, error) {
	text := append(t.tail, p...)
	t.count += bytes.Count(text, t.word)
	t.tail = append(t.tail[:0], text[max(len(text)-len(t.word)+1, 0):]...)
	return len(p), nil
}

func TestCrowdsUnderACap(t *testing.T) {
	for name, arguments := range map[string]string{"2,000 threads": "2000 500", "one stack in a large core": "1 1000000 2"} {
		t.Run(name, func(t *testing.T) {
			c := newCell(t)
			requirePlugin(t)
			c.sh("gcc -O1 -g -pthread -o crowd $PROGRAMS/crowd.c")
			count := func(flag, word, errors string, args ...string) {
				pings := tally{word: []byte(word)}
				if c.capped(flag, &pings, 0, errors, args...); pings.count != 500_000 {
					t.Errorf("%s shows %d calls of ping", args, pings.count)
				}
			}
			const inText, inJSON = " in ping () at ", `"function":"ping"`
			pid, dump := c.start("./crowd " + arguments)
			count("-v", inText, `\A\z`, commandPath, "pid", pid, "--full")
			dump("dump")
			count("-v", inJSON, `\A\z`, commandPath, "core", "dump", "--json")
			if strings.HasPrefix(arguments, "2000") {
				return // gdb itself takes long to open such a core
			}
			count("-d", inJSON, "", gdbPath, "-nx", "-batch", "-iex", "source "+pluginPath, "-ex", "jitbt bt --all --json", "crowd", "dump")
		})
	}
}

func TestEndlessStackUnderACap(t *testing.T) {
	c := newCell(t)
	// Its table says that main was called from the same place, without a read of the stack.
	c.write("endless.c", []byte(`int main(void) {
  __asm__ volatile(".cfi_def_cfa rsp, 8; .cfi_register rip, rbx; .cfi_same_value rbx;"
                   "lea 2f(%%rip), %%rbx;"
                   "syscall; 1: mov $34, %%eax; syscall; 2: jmp 1b" :: "a"(1), "D"(1), "S"("\n"), "d"(1) : "rbx");
}`))
	c.sh("gcc -O1 -o endless endless.c")
	_, dump := c.start("./endless")
	dump("dump")
	var out strings.Builder
	if c.capped("-v", &out, 1, `\A\z`, commandPath, "core", "dump"); !strings.Contains(out.String(), "Backtrace stopped: there is not enough memory under ulimit -v") {
		t.Error(abridge(out.String()))
	}
}
