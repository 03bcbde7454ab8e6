package golang

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// More commands for scripts:
//
//	crash PROGRAM ARG...
//		Run a program that dies with GOTRACEBACK=crash, and name its core "core.out".
//	outerframes REPORT WANT
//		Check that the main goroutine's thread in the JSON file REPORT ends with the frames of WANT.
func init() {
	harness.Commands["crash"] = crash
	harness.Commands["outerframes"] = outerFrames
}

func crash(s *harness.Script, args []string) {
	harness.CoreLimit(s.T)
	cmd := exec.Command("sh", slices.Concat([]string{"-c", `ulimit -c "$(ulimit -Hc)"; exec "$@"`, "sh"}, args)...)
	cmd.Dir, cmd.Env = s.MkAbs("."), []string{"GOTRACEBACK=crash"}
	os.Remove(s.MkAbs("core.out"))
	if out, err := cmd.CombinedOutput(); err == nil {
		s.Fatalf("it has not crashed:\n%s", out)
	}
	s.Check(os.Rename(harness.OnlyCore(s, cmd.Dir), s.MkAbs("core.out")))
}

func outerFrames(s *harness.Script, args []string) {
	s.Usage(len(args) == 2, "outerframes REPORT WANT")
	want := s.ReadFile(args[1])
	for _, thread := range harness.ParseJSON(s, s.ReadFile(args[0])) {
		if !slices.ContainsFunc(thread.Frames, func(f harness.Frame) bool { return f.Function == "runtime.main" }) {
			continue
		}
		for at, f := range slices.Backward(thread.Frames) {
			if strings.HasPrefix(want, f.Function+" [") || strings.HasPrefix(want, f.Function+"\n") {
				harness.CheckShape(s, thread.Frames[at:], want)
				return
			}
		}
	}
	s.Fatalf("no thread has runtime.main and the first of\n%s", want)
}
