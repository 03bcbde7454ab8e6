// Package golang tests stacks through Go code, and goroutines.
package golang

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestGDBScenes(t *testing.T) { installed.run(t, "scenes") }
func TestGDBDWARF(t *testing.T)  { installed.run(t, "dwarf") }
func TestBuilds(t *testing.T)    { installed.run(t, "builds") }
func TestCrashes(t *testing.T)   { installed.run(t, "crashes") }

func TestVersionsGo(t *testing.T) {
	t.Parallel()
	for _, topic := range []string{"scenes", "builds", "crashes"} {
		t.Run(topic, func(t *testing.T) { older.run(t, topic) })
	}
}

func TestRandomStops(t *testing.T)         { installed.checkStops(t, sampler.GoCompiler, 30) }
func TestEveryStep(t *testing.T)           { installed.checkStops(t, sampler.GoSteps, 3000) }
func TestVersionsRandomStops(t *testing.T) { older.checkStops(t, sampler.GoCompiler, 30) }
func TestVersionsEveryStep(t *testing.T)   { older.checkStops(t, sampler.GoSteps, 3000) }

// A toolchain is the path of a go command.
type toolchain string

var installed, older = toolchain("go"), toolchain(sampler.OlderGo())

func (c toolchain) run(t *testing.T, topic string) {
	skip.Without(t, string(c))
	// The older Go writes no GNU build id, and has no flag to say so.
	harness.Run(t, topic, "GO="+string(c), "NO_GNU_ID="+map[toolchain]string{installed: "-B none"}[c])
}

func (c toolchain) checkStops(t *testing.T, suite sampler.Suite, stops int) {
	t.Parallel()
	skip.Without(t, string(c), "gcc")
	harness.CheckScore(t, suite, string(c), stops)
}

// The commands for scripts, beside those in scenes_test.go:
//
//	gobuild [VAR=VALUE...] ARG...
//		Run go build with the toolchain under test.
func init() { harness.Commands["gobuild"] = goBuild }

func goBuild(s *harness.Script, args []string) {
	env := sampler.GoEnv()
	for ; len(args) > 0 && strings.Contains(args[0], "=") && args[0][0] != '-'; args = args[1:] {
		env = append(env, args[0])
	}
	build := exec.Command(s.Getenv("GO"), append([]string{"build"}, args...)...)
	build.Dir, build.Env = s.MkAbs("."), env
	harness.MustRun(s, build)
}

func readFile(path ...string) string {
	text, _ := os.ReadFile(filepath.Join(path...))
	return string(text)
}
