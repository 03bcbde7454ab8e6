package symbols

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// A terminal is a tmux server of its own, which runs gdb.
type terminal struct {
	t      *testing.T
	socket string
}

func (term terminal) command(args ...string) *exec.Cmd {
	return exec.Command("tmux", append([]string{"-S", term.socket, "-f", "/dev/null"}, args...)...)
}

// enter types a line, and waits for the screen to match.
func (term terminal) enter(line, pattern string) []string {
	term.t.Helper()
	harness.MustRun(term.t, term.command("send-keys", line, "Enter"))
	var screen []byte
	for start := time.Now(); time.Since(start) < harness.HangLimit; time.Sleep(20 * time.Millisecond) {
		screen, _ = term.command("capture-pane", "-p").Output()
		harness.RejectPythonErrors(term.t, string(screen))
		if match := regexp.MustCompile(pattern).FindStringSubmatch(string(screen)); match != nil {
			return match
		}
	}
	term.t.Fatalf("after %q the screen does not match %s:\n%s", line, pattern, screen)
	return nil
}

func TestGDBTUI(t *testing.T) {
	harness.RequirePlugin(t)
	skip.Without(t, "tmux", "js102")
	term := terminal{t, filepath.Join(t.TempDir(), "socket")}
	gdb := harness.Launch{Dir: t.TempDir(), Args: []string{
		"-iex", "set print thread-events off", "-ex", "tbreak fflush", "-ex", "run",
		"--args", "js102", "--blinterp-eager", "--no-ion", harness.Program("shell.js"),
	}}.Command()
	start := term.command(append([]string{"new-session", "-d", "-x", "200", "-y", "30"}, gdb.Args...)...)
	start.Dir, start.Env = gdb.Dir, gdb.Env
	harness.MustRun(t, start)
	t.Cleanup(func() { _ = term.command("kill-server").Run() })

	levels := term.enter("bt 20", `(?s)#(\d+) +0x\w+ in leaf .*#(\d+) +0x\w+ in second .*\(gdb\)`)
	term.enter("tui enable", `No Source Available`)
	term.enter("frame "+levels[1], `(?s)> +3 +if \(n\) putstr.*In: leaf \[baseline\] +L3 `)
	term.enter("up 2", `(?s)> +7 +return leaf\(n\) \+ 1;.*In: outer \[baseline\] +L7 `)

	// The source window has a frame around it, and the console has none.
	term.enter("frame "+levels[2], `is second \[blinterp\]`)
	term.enter("list", `(?m)^\S +30 +function second`)

	term.enter("layout asm", `layout asm\s+\(gdb\)`)
	term.enter("frame "+levels[1], `> *0x\w+ <leaf \[baseline\]\+\d+>`)
}
