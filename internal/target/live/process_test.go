package live

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"

	"github.com/jitbt/jitbt/testsuite/skip"
)

// checkImage checks the subject's memory, and that its program can be found
// from its mappings.
func checkImage(t *testing.T, p *Process, s *subject, path string, program []byte) {
	t.Helper()
	text := make([]byte, 7)
	must(t, p.ReadAt(text, s.marker))
	if string(text) != "marker!" {
		t.Errorf("read %q", text)
	}
	mappings, err := p.Mappings()
	must(t, err)
	i := slices.IndexFunc(mappings, func(m target.Mapping) bool { return m.Path == path })
	if i < 0 {
		t.Fatalf("%s is not in %v", path, mappings)
	}
	file := p.Files(path, &mappings[i])[0]
	if got, err := os.ReadFile(file); !bytes.Equal(got, program) {
		t.Errorf("%s is not the program (error: %v)", file, err)
	}
}

func TestDeletedProgram(t *testing.T) {
	for mode, wantStates := range map[string]string{"alone": "S", "headless": "ZS"} {
		t.Run(mode, func(t *testing.T) {
			s := start(t, mode)
			awaitStates(t, s.pid, wantStates)
			program, err := os.ReadFile(s.Path)
			must(t, err)
			must(t, os.Remove(s.Path))
			p := open(t, s.pid)
			checkImage(t, p, s, s.Path, program)
			if threads := pauseOnce(t, p); len(threads) != 1 || threads[0].Problem != "" {
				t.Errorf("got %+v, want one stopped thread", threads)
			}
			s.finish(t)
		})
	}
}

func TestOtherNamespaces(t *testing.T) {
	unshare := []string{"--map-root-user", "--mount", "--pid", "--fork", "--kill-child"}
	if err := exec.Command("unshare", append(unshare, "true")...).Run(); err != nil {
		skip.Unable(t, "namespaces are not allowed here: ", err)
	}
	built, hidden := build(t), t.TempDir()
	program, err := os.ReadFile(built)
	must(t, err)
	const script = `mount -t tmpfs none "$1" && cp "$0" "$1" && exec "$1/subject" idle`
	s := launch(t, exec.Command("unshare", append(unshare, "sh", "-c", script, built, hidden)...))
	var inner int
	_, err = fmt.Sscan(procLine(fmt.Sprintf("/proc/%d/task/%[1]d/children", s.pid)), &inner)
	must(t, err)
	p := open(t, inner)
	path := filepath.Join(hidden, "subject")
	checkImage(t, p, s, path, program)
	_, err = os.Stat(p.Files(path, nil)[0])
	must(t, err)
	if threads := pauseOnce(t, p); len(threads) != 3 || threads[0].ID != inner {
		t.Errorf("got %+v, want three threads, led by %d", threads, inner)
	}
	s.finish(t)
}

func TestUnmappedMemory(t *testing.T) {
	p := open(t, start(t, "alone").pid)
	for _, addr := range []target.Addr{0, 1 << 62, 1 << 63, 1<<64 - 8} {
		wantError(t, p.ReadAt(make([]byte, 8), addr), "not mapped")
	}
}

func TestOpenRefusals(t *testing.T) {
	zombie := start(t, "alone")
	zombie.input.Close()
	awaitStates(t, zombie.pid, "Z")
	for pid, want := range map[int]string{
		0: "no process", -1: "no process", 1 << 30: "no process",
		os.Getpid(): "cannot stop itself",
		zombie.pid:  "zombie",
	} {
		_, err := Open(pid)
		wantError(t, err, want)
	}
	zombie.finish(t)
}

func Test32BitProgram(t *testing.T) {
	source := filepath.Join(t.TempDir(), "spin.c")
	must(t, os.WriteFile(source, []byte("void _start(void) { for (;;) {} }"), 0o600))
	cmd := exec.Command(compile(t, "-m32", "-nostdlib", "-static", source))
	if err := cmd.Start(); err != nil {
		skip.Unable(t, "this kernel runs no 32-bit programs: ", err)
	}
	defer cmd.Wait()
	defer cmd.Process.Kill()
	_, err := Open(cmd.Process.Pid)
	wantError(t, err, "32-bit")
}

func TestAnotherUser(t *testing.T) {
	if os.Getuid() != 0 {
		skip.Unable(t, "only root can change user")
	}
	const nobody = 65534
	cmd := holder(start(t, "alone").pid)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.Output()
	must(t, err)
	if !bytes.Contains(out, []byte("another user (uid 0)")) && !bytes.Contains(out, []byte("lacks CAP_SYS_PTRACE")) {
		t.Errorf("got %q", out)
	}
}

// set puts a line before any other with its key.
func (s *status) set(key, value string) { *s = status("\n"+key+":\t"+value) + *s }

func TestExplanations(t *testing.T) {
	const allCapabilities, dockerCapabilities = "000001ffffffffff", "00000000a80425fb"
	for want, change := range map[string]func(*circumstances){
		"kernel thread, whose": func(c *circumstances) { c.task.set("Kthread", "1") },
		"ptrace_scope is 1":    func(c *circumstances) { c.yamaScope = "1" },
		"ptrace_scope is 3":    func(c *circumstances) { c.yamaScope = "3"; c.self.set("CapEff", allCapabilities) },
		"seccomp":              func(c *circumstances) { c.yamaScope = "1"; c.self.set("CapEff", allCapabilities) },
		"--cap-add=SYS_PTRACE": func(c *circumstances) { c.self.set("CapBnd", dockerCapabilities) },
		"another user (uid 0)": func(c *circumstances) { c.yamaScope = "1"; c.task.set("Uid", "5\t0\t0\t0") },
		"another group":        func(c *circumstances) { c.task.set("Gid", "6\t6\t6\t6") },
		"not dumpable":         func(c *circumstances) { c.undumpable = true },
	} {
		const ids = "\nUid:\t5\t5\t5\t5\nGid:\t5\t5\t5\t5\n"
		c := circumstances{
			task: "\nState:\tS (sleeping)\nVmSize:\t8 kB" + ids,
			self: "\nCapBnd:\t" + allCapabilities + ids,
		}
		change(&c)
		if got := c.explain(unix.EPERM); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
