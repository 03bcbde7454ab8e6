package harness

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
	Commands["gdb"] = (*Script).StartGDB
	Commands["send"] = (*Script).Send
}

const (
	Prompt = "(test-prompt)"
	// HangLimit only turns a hang into a failure; nothing waits for it to pass.
	HangLimit = 2 * time.Minute
)

// A Launch says how to start gdb.
type Launch struct {
	Path  string // of gdb, if it is not the usual one
	Dir   string
	Stock bool // without the plugin
	Env   []string
	Args  []string
}

// command isolates gdb from the machine's settings and debug files, which would
// add tail-call frames and seconds.
func (l Launch) Command() *exec.Cmd {
	args := []string{"-nx", "-q", "-iex", "set debuginfod enabled off", "-iex", "set debug-file-directory",
		"-iex", "set auto-load off", "-iex", "set confirm off", "-iex", "set width 0", "-iex", "set height 0"}
	if !l.Stock {
		args = append(args, "-iex", "source "+PluginPath)
	}
	cmd := exec.Command(cmp.Or(l.Path, GDBPath), append(args, l.Args...)...)
	cmd.Dir = l.Dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.Dir, "LC_ALL=C.UTF-8"}, l.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal that runs the tests
	return cmd
}

var pythonError = regexp.MustCompile(`Traceback \(most recent|Python Exception|Error (occurred in|while executing) Python|Exception ignored`)

func RejectPythonErrors(r Reporter, output string) {
	if pythonError.MatchString(output) {
		r.Fatalf("Python error in gdb:\n%s", Abridge(output))
	}
}

// DebuggeeLibrary builds programs/debuggee.c, which is preloaded into each program under gdb.
var DebuggeeLibrary = sync.OnceValues(func() (string, error) {
	library := filepath.Join(ScratchDir, "debuggee.so")
	out, err := exec.Command("gcc", "-shared", "-fPIC", "-o", library, filepath.Join(sharedPrograms, "debuggee.c")).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return library, nil
})

// A Session is a running gdb, driven through its prompt as a user would.
type Session struct {
	Reporter
	launch  Launch
	Process *exec.Cmd
	input   io.Writer
	pipe    *os.File // gdb's and the inferior's stdout and stderr
	output  *bufio.Reader
	Banner  string      // what gdb printed before its first prompt
	Code    []CodeRange // the executable memory, where gdb cannot ask the kernel
	core    string      // the core that gdb shows, if it shows one
	stopped int         // the process that gdb has let go of
}

// StartSession starts gdb, and has cleanup end it.
func StartSession(r Reporter, cleanup func(func()), l Launch) *Session {
	check := func(err error) {
		if err != nil {
			r.Fatalf("starting gdb: %v", err)
		}
	}
	g := &Session{Reporter: r, launch: l}
	library, err := DebuggeeLibrary()
	check(err)
	l.Args = slices.Concat([]string{"-iex", "set prompt " + Prompt + `\n`,
		"-iex", "set environment LD_PRELOAD " + library, "-iex", "set environment MALLOC_ARENA_MAX 1"}, l.Args)
	g.Process = l.Command()
	g.input, err = g.Process.StdinPipe()
	check(err)
	readEnd, writeEnd, err := os.Pipe()
	check(err)
	g.pipe, g.output = readEnd, bufio.NewReader(readEnd)
	g.Process.Stdout, g.Process.Stderr = writeEnd, writeEnd
	check(g.Process.Start())
	writeEnd.Close()
	cleanup(func() {
		g.Process.Process.Kill() // the kernel ends the programs that gdb started
		g.Process.Wait()
		g.pipe.Close()
	})
	g.Banner = g.ReadUntil(Prompt)
	return g
}

// ReadUntil returns gdb's output up to the next marker, and drops the rest of that line.
func (g *Session) ReadUntil(marker string) string {
	g.pipe.SetReadDeadline(time.Now().Add(HangLimit))
	var text strings.Builder
	for {
		line, err := g.output.ReadString('\n')
		before, _, found := strings.Cut(line, marker)
		text.WriteString(before)
		if err != nil {
			g.Fatalf("gdb died or hangs (%v) after:\n%s", err, Abridge(text.String()))
		}
		if found {
			RejectPythonErrors(g, text.String())
			return text.String()
		}
	}
}

// Begin types a command and does not wait for it.
func (g *Session) Begin(command string) {
	if _, err := fmt.Fprintln(g.input, command); err != nil {
		g.Fatalf("gdb died before %q: %v", command, err)
	}
}

// Run types each command and returns all that they print.
func (g *Session) Run(commands ...string) string {
	var text strings.Builder
	for _, command := range commands {
		g.Begin(command)
		text.WriteString(g.ReadUntil(Prompt))
	}
	return text.String()
}

// Expect runs a command and returns the submatches of pattern in its output.
func (g *Session) Expect(command, pattern string) []string {
	output := g.Run(command)
	match := regexp.MustCompile(pattern).FindStringSubmatch(output)
	if match == nil {
		g.Fatalf("%s: no match for %q in:\n%s", command, pattern, Abridge(output))
	}
	return match
}

func (s *Script) StartGDB(args []string) {
	l := Launch{Dir: s.MkAbs(".")}
	args, l.Stock = CutFlag(args, "-stock")
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && strings.Contains(args[0], "=") {
		l.Env, args = append(l.Env, args[0]), args[1:]
	}
	l.Args = args
	s.GDB = StartSession(s, s.Defer, l)
	s.Live = s.GDB
	io.WriteString(s.Stdout(), s.GDB.Banner)
}

func (s *Script) Send(commands []string) {
	io.WriteString(s.Stdout(), s.GDB.Run(commands...))
}

var symbolAfterValue = regexp.MustCompile(`(?m) <.*[\]>\d]>$`)

// registers runs "info registers". Whether gdb has a symbol for a value depends on what is on the stack, so that is left out.
func (g *Session) registers(command string) string {
	return symbolAfterValue.ReplaceAllString(g.Run(command), "")
}
