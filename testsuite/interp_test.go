package testsuite

import (
	"fmt"
	"regexp"
)

// trace
//
//	Check, as stack -trace does, that the stack is whole and equals SpiderMonkey's
//	own, where the engine is free to choose the tiers. The script frames are stdout.
func init() { commands["trace"] = (*script).trace }

// asyncCauses is the tail of an Error.stack that tells who scheduled a job. Those
// calls have returned.
var asyncCauses = regexp.MustCompile(`(?ms)^[\w .]+\*.*`)

func (s *script) trace([]string) {
	frames := s.gdb.wholeStack()
	checkTrace(s, "spidermonkey", frames, asyncCauses.ReplaceAllString(s.ReadFile(printedFile), ""))
	for _, f := range without(frames, frame.native) {
		fmt.Fprintln(s.Stdout(), f)
	}
}
