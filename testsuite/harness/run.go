package harness

import (
	"cmp"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Commands holds the scripts' commands. A folder adds its own from init.
var Commands = map[string]func(*Script, []string){}

var (
	// Root is the source tree. Tests run in a folder of its testsuite.
	Root        = absolute("../..")
	GDBPath     = cmp.Or(os.Getenv("JITBT_GDB"), "gdb")
	BuildDir    = absolute(cmp.Or(os.Getenv("JITBT_BUILD"), "../../build"))
	PluginPath  = filepath.Join(BuildDir, "jitbt-gdb.py")
	CommandPath = filepath.Join(BuildDir, "jitbt")
	// ProgramsDir has the programs of the folder under test.
	ProgramsDir = absolute("programs")
	// ScratchDir holds what is built once for all of the folder's tests.
	ScratchDir string

	sharedPrograms = filepath.Join(Root, "testsuite/harness/programs")
)

// Program returns the path of a file in the programs of the folder under test.
func Program(name string) string { return filepath.Join(ProgramsDir, name) }

func absolute(path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		log.Fatal(err)
	}
	return path
}

// Main is the TestMain of each folder.
func Main(m *testing.M) {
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
	if ScratchDir, err = os.MkdirTemp("", "jitbt-testsuite"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(ScratchDir)
	m.Run()
}

// A Script is what the commands of one script file share.
type Script struct {
	*testscript.TestScript
	T         testscript.T
	GDB       *Session // the newest gdb
	Live      *Session // the one that the gdb command started
	LastWhole []Frame  // what the stack command last accepted
	launched  *launched
}

type scriptKey struct{}

// Run runs the scripts of a topic, with vars (NAME=VALUE) in their environment.
func Run(t *testing.T, topic string, vars ...string) {
	t.Parallel()
	RequirePlugin(t)
	params := testscript.Params{
		Files:               scriptsOf(t, topic),
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "BUILD="+BuildDir, "GDB="+GDBPath, "JITBT="+CommandPath,
				"PLUGIN="+PluginPath, "PROGRAMS="+ProgramsDir, "ROOT="+Root, "TESTSUITE="+filepath.Join(Root, "testsuite"))
			env.Vars = append(env.Vars, vars...)
			env.Values[scriptKey{}] = &Script{T: env.T()}
			return nil
		},
	}
	for name, run := range Commands {
		params.Cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			s := ts.Value(scriptKey{}).(*Script)
			s.TestScript = ts
			run(s, args)
		}
	}
	testscript.Run(t, params)
}

// scriptsOf lists the scripts of a topic, without those that are named for another architecture.
func scriptsOf(t *testing.T, topic string) []string {
	files, _ := filepath.Glob(filepath.Join("testdata", topic, "*.txtar"))
	if len(files) == 0 {
		t.Fatalf("testdata/%s has no scripts", topic)
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return runtime.GOARCH != "amd64" && strings.HasSuffix(file, "_amd64.txtar")
	})
}

// Usage fails the script unless its command was well formed.
func (s *Script) Usage(ok bool, form string) {
	if !ok {
		s.Fatalf("usage: %s", form)
	}
}

// A Reporter is a Go test or a script.
type Reporter interface {
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
}

// MustRun runs a command that prepares a test.
func MustRun(r Reporter, cmd *exec.Cmd) {
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%v: %v\n%s", cmd, err, Abridge(string(out)))
	}
}

// Abridge keeps both ends of a long output.
func Abridge(text string) string {
	const keep = 4000
	if len(text) <= 2*keep {
		return text
	}
	return text[:keep] + "\n[...]\n" + text[len(text)-keep:]
}

// CutFlag removes flag from args and reports whether it was there.
func CutFlag(args []string, flag string) ([]string, bool) {
	i := slices.Index(args, flag)
	if i < 0 {
		return args, false
	}
	return slices.Concat(args[:i], args[i+1:]), true
}
