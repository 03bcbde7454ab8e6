package spidermonkey

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestGDBInlining(t *testing.T)      { runScriptsOnShells(t, "inlining") }
func TestVersionsInlining(t *testing.T) { runScriptsOnFirefoxes(t, "inlining") }

// One more command:
//
//	inliningshell FILE
//		Start gdb on $FIREFOX or $JS, set to inline as soon as it compiles with Ion.
func init() {
	harness.Commands["inliningshell"] = inliningShell
}

func inliningShell(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "inliningshell FILE")
	if s.Getenv("FIREFOX") != "" {
		xpcshell(s, args)
		return
	}
	// Only 78 has levels of optimisation.
	s.StartGDB([]string{"JIT_OPTION_disableOptimizationLevels=true", "--args", s.Getenv("JS"), "--ion-offthread-compile=off", args[0]})
}
