package spidermonkey

import (
	"fmt"
	"regexp"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// trace
//
//	Check, as stack -trace does, that the stack is whole and equals SpiderMonkey's
//	own, where the engine is free to choose the tiers. The script frames are stdout.
func init() { harness.Commands["trace"] = trace }

// asyncCauses is the tail of an Error.stack that tells who scheduled a job. Those
// calls have returned.
var asyncCauses = regexp.MustCompile(`(?ms)^[\w .]+\*.*`)

func trace(s *harness.Script, _ []string) {
	frames := s.GDB.WholeStack()
	harness.CheckTrace(s, "spidermonkey", frames, asyncCauses.ReplaceAllString(s.ReadFile(harness.PrintedFile), ""))
	for _, f := range harness.Without(frames, harness.Frame.Native) {
		fmt.Fprintln(s.Stdout(), f)
	}
}
