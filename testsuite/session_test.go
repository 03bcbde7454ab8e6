package testsuite

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

func init() {
	commands["gdb"] = (*script).startGDB
	commands["send"] = (*script).send
}

const (
	prompt = "(test-prompt)"
	// hangLimit only turns a hang into a failure; nothing waits for it to pass.
	hangLimit = 2 * time.Minute
)

// A launch says how to start gdb.
type launch struct {
	path  string // of gdb, if it is not the usual one
	dir   string
	stock bool // without the plugin
	env   []string
	args  []string
}

// command isolates gdb from the machine's settings and debug files, which would
// add tail-call frames and seconds.
func (l launch) command() *exec.Cmd {
	args := []string{"-nx", "-q", "-iex", "set debuginfod enabled off", "-iex", "set debug-file-directory",
		"-iex", "set auto-load off", "-iex", "set confirm off", "-iex", "set width 0", "-iex", "set height 0"}
	if !l.stock {
		args = append(args, "-iex", "source "+pluginPath)
	}
	cmd := exec.Command(cmp.Or(l.path, gdbPath), append(args, l.args...)...)
	cmd.Dir = l.dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.dir, "LC_ALL=C.UTF-8"}, l.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal that runs the tests
	return cmd
}

var pythonError = regexp.MustCompile(`Traceback \(most recent|Python Exception|Error (occurred in|while executing) Python|Exception ignored`)

func rejectPythonErrors(r reporter, output string) {
	if pythonError.MatchString(output) {
		r.Fatalf("Python error in gdb:\n%s", abridge(output))
	}
}

var debuggeeLibrary = sync.OnceValues(func() (string, error) {
	library := filepath.Join(scratchDir, "debuggee.so")
	out, err := exec.Command("gcc", "-shared", "-fPIC", "-o", library, filepath.Join(programsDir, "debuggee.c")).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return library, nil
})

// A session is a running gdb, driven through its prompt as a user would.
type session struct {
	reporter
	launch  launch
	process *exec.Cmd
	input   io.Writer
	pipe    *os.File // gdb's and the inferior's stdout and stderr
	output  *bufio.Reader
	banner  string      // what gdb printed before its first prompt
	code    []codeRange // the executable memory, where gdb cannot ask the kernel
	core    string      // the core that gdb shows, if it shows one
	stopped int         // the process that gdb has let go of
}

// startSession starts gdb, and has cleanup end it.
func startSession(r reporter, cleanup func(func()), l launch) *session {
	check := func(err error) {
		if err != nil {
			r.Fatalf("starting gdb: %v", err)
		}
	}
	g := &session{reporter: r, launch: l}
	library, err := debuggeeLibrary()
	check(err)
	l.args = slices.Concat([]string{"-iex", "set prompt " + prompt + `\n`,
		"-iex", "set environment LD_PRELOAD " + library, "-iex", "set environment MALLOC_ARENA_MAX 1"}, l.args)
	g.process = l.command()
	g.input, err = g.process.StdinPipe()
	check(err)
	readEnd, writeEnd, err := os.Pipe()
	check(err)
	g.pipe, g.output = readEnd, bufio.NewReader(readEnd)
	g.process.Stdout, g.process.Stderr = writeEnd, writeEnd
	check(g.process.Start())
	writeEnd.Close()
	cleanup(func() {
		g.process.Process.Kill() // the kernel ends the programs that gdb started
		g.process.Wait()
		g.pipe.Close()
	})
	g.banner = g.readUntil(prompt)
	return g
}

// readUntil returns gdb's output up to the next marker, and drops the rest of that line.
func (g *session) readUntil(marker string) string {
	g.pipe.SetReadDeadline(time.Now().Add(hangLimit))
	var text strings.Builder
	for {
		line, err := g.output.ReadString('\n')
		before, _, found := strings.Cut(line, marker)
		text.WriteString(before)
		if err != nil {
			g.Fatalf("gdb died or hangs (%v) after:\n%s", err, abridge(text.String()))
		}
		if found {
			rejectPythonErrors(g, text.String())
			return text.String()
		}
	}
}

// begin types a command and does not wait for it.
func (g *session) begin(command string) {
	if _, err := fmt.Fprintln(g.input, command); err != nil {
		g.Fatalf("gdb died before %q: %v", command, err)
	}
}

// run types each command and returns all that they print.
func (g *session) run(commands ...string) string {
	var text strings.Builder
	for _, command := range commands {
		g.begin(command)
		text.WriteString(g.readUntil(prompt))
	}
	return text.String()
}

// expect runs a command and returns the submatches of pattern in its output.
func (g *session) expect(command, pattern string) []string {
	output := g.run(command)
	match := regexp.MustCompile(pattern).FindStringSubmatch(output)
	if match == nil {
		g.Fatalf("%s: no match for %q in:\n%s", command, pattern, abridge(output))
	}
	return match
}

func (s *script) startGDB(args []string) {
	l := launch{dir: s.MkAbs(".")}
	args, l.stock = cutFlag(args, "-stock")
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && strings.Contains(args[0], "=") {
		l.env, args = append(l.env, args[0]), args[1:]
	}
	l.args = args
	s.gdb = startSession(s, s.Defer, l)
	s.live = s.gdb
	io.WriteString(s.Stdout(), s.gdb.banner)
}

func (s *script) send(commands []string) {
	io.WriteString(s.Stdout(), s.gdb.run(commands...))
}
