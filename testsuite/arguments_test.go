package testsuite

import (
	"io"
	"testing"
)

func TestGDBArguments(t *testing.T)     { runScriptsOnShells(t, "arguments") }
func TestGDBSecrets(t *testing.T)       { runScripts(t, "secrets", "NODE="+requireNode(t, "20")) }
func TestGDBInlining(t *testing.T)      { runScriptsOnShells(t, "inlining") }
func TestVersionsInlining(t *testing.T) { runScriptsOnFirefoxes(t, "inlining") }

// Beside calls, which doc.go describes:
//
//	inliningshell FILE
//		Start gdb on $FIREFOX or $JS, set to inline as soon as it compiles with Ion.
func init() {
	commands["calls"] = (*script).calls
	commands["inliningshell"] = (*script).inliningShell
}

func (s *script) inliningShell(args []string) {
	s.usage(len(args) == 1, "inliningshell FILE")
	if s.Getenv("FIREFOX") != "" {
		s.xpcshell(args)
		return
	}
	// Only 78 has levels of optimisation.
	s.startGDB([]string{"JIT_OPTION_disableOptimizationLevels=true", "--args", s.Getenv("JS"), "--ion-offthread-compile=off", args[0]})
}

func (s *script) calls(args []string) {
	s.usage(len(args) == 1, "calls WANT")
	frames := s.gdb.wholeStack()
	checkTrace(s, runtimeOf(frames), frames, s.ReadFile(printedFile))
	frames = scriptFrames(frames)
	checkShape(s, frames, s.ReadFile(args[0]))
	io.WriteString(s.Stdout(), listFrames(frames))
}
