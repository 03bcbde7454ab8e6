package testsuite

import "testing"

func TestGDBArguments(t *testing.T) { runScriptsOnShells(t, "arguments") }

func init() { commands["calls"] = (*script).calls }

func (s *script) calls(args []string) {
	s.usage(len(args) == 1, "calls WANT")
	frames := s.gdb.wholeStack()
	checkTrace(s, runtimeOf(frames), frames, s.ReadFile(printedFile))
	frames = without(frames, func(f frame) bool { return !f.script() })
	checkShape(s, frames, s.ReadFile(args[0]))
	s.Stdout().Write([]byte(listFrames(frames)))
}
