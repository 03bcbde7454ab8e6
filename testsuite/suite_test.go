package testsuite

import (
	"cmp"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestGDBLoading(t *testing.T)  { runScripts(t, "loading") }
func TestGDBHarmless(t *testing.T) { runScripts(t, "harmless") }
func TestGDBCommands(t *testing.T) { runScripts(t, "commands") }

// commands holds the scripts' commands. Each file adds its own from init.
var commands = map[string]func(*script, []string){"need": (*script).need}

var (
	gdbPath     = cmp.Or(os.Getenv("JITBT_GDB"), "gdb")
	buildDir    = absolute(cmp.Or(os.Getenv("JITBT_BUILD"), "../build"))
	pluginPath  = filepath.Join(buildDir, "jitbt-gdb.py")
	commandPath = filepath.Join(buildDir, "jitbt")
	programsDir = absolute("programs")
	scratchDir  string // holds what is built once for all tests
)

func absolute(path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		log.Fatal(err)
	}
	return path
}

func TestMain(m *testing.M) {
	// Go raises a soft file limit that is below the hard one. Give gdb such a
	// limit, so that a plugin which lets this reach the inferior is caught.
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		log.Fatal(err)
	}
	files.Cur = min(1024, files.Max/2)
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		log.Fatal(err)
	}
	var err error
	if scratchDir, err = os.MkdirTemp("", "jitbt-testsuite"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratchDir)
	m.Run()
}

// A script is what the commands of one script file share.
type script struct {
	*testscript.TestScript
	t         testscript.T
	gdb       *session // the newest gdb
	live      *session // the one that the gdb command started
	lastWhole []frame  // what the stack command last accepted
	launched  *launched
}

type scriptKey struct{}

// runScripts runs the scripts of a topic, with vars (NAME=VALUE) in their environment.
func runScripts(t *testing.T, topic string, vars ...string) {
	t.Parallel()
	requirePlugin(t)
	params := testscript.Params{
		Dir:                 filepath.Join("testdata", topic),
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "BUILD="+buildDir, "GDB="+gdbPath, "JITBT="+commandPath,
				"PLUGIN="+pluginPath, "PROGRAMS="+programsDir)
			env.Vars = append(env.Vars, vars...)
			env.Values[scriptKey{}] = &script{t: env.T()}
			return nil
		},
	}
	for name, run := range commands {
		params.Cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			s := ts.Value(scriptKey{}).(*script)
			s.TestScript = ts
			run(s, args)
		}
	}
	testscript.Run(t, params)
}

type skipper interface {
	Skip(...any)
	Fatal(...any)
}

func missing(t skipper, what string) {
	if os.Getenv("CI") == "true" || os.Getenv("JITBT_REQUIRE") == "1" {
		t.Fatal(what + " is missing")
	}
	t.Skip(what + " is missing")
}

func require(t skipper, tools ...string) {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			missing(t, tool)
		}
	}
}

func requirePlugin(t skipper) {
	require(t, gdbPath, "gcc")
	if _, err := os.Stat(pluginPath); err != nil {
		missing(t, pluginPath+" (run make)")
	}
}

func (s *script) need(tools []string) { require(s.t, tools...) }

// usage fails the script unless its command was well formed.
func (s *script) usage(ok bool, form string) {
	if !ok {
		s.Fatalf("usage: %s", form)
	}
}

// A reporter is a Go test or a script.
type reporter interface {
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
}

// mustRun runs a command that prepares a test.
func mustRun(r reporter, cmd *exec.Cmd) {
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%v: %v\n%s", cmd, err, abridge(string(out)))
	}
}

// abridge keeps both ends of a long output.
func abridge(text string) string {
	const keep = 4000
	if len(text) <= 2*keep {
		return text
	}
	return text[:keep] + "\n[...]\n" + text[len(text)-keep:]
}

// cutFlag removes flag from args and reports whether it was there.
func cutFlag(args []string, flag string) ([]string, bool) {
	i := slices.Index(args, flag)
	if i < 0 {
		return args, false
	}
	return slices.Concat(args[:i], args[i+1:]), true
}
