package sampler

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	quitHeading = regexp.MustCompile(`(?m)^SIGQUIT: quit\nPC=(\w+) m=(\d+)`)
	goroutine   = regexp.MustCompile(`(?m)^goroutine (\d+) gp=\w+ m=(\w+) .*\n((?:.+\n)+)`)
	tracedCall  = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.+:\d+)|^\.\.\.(\d+) frames elided`)
)

// elided stands for a call that Go has only counted.
const elided = "..."

// goCalls lists the calls in the trace of one goroutine, as "FUNCTION FILE:LINE".
func goCalls(trace string) (calls []string) {
	for _, match := range tracedCall.FindAllStringSubmatch(trace, -1) {
		if count, err := strconv.Atoi(match[3]); err == nil {
			calls = append(calls, slices.Repeat([]string{elided}, count)...)
		} else if match[1] == "panic" {
			calls = append(calls, "runtime.gopanic "+match[2])
		} else {
			calls = append(calls, match[1]+" "+match[2])
		}
	}
	return calls
}

func isCallOf(functions ...string) func(call string) bool {
	return func(call string) bool {
		name, _, _ := strings.Cut(call, " ")
		return slices.Contains(functions, name)
	}
}

var (
	isGoRoot      = isCallOf("runtime.goexit", "runtime.mstart", "runtime.rt0_go")
	isGoScheduler = isCallOf("runtime.mcall", "runtime.morestack")
	callsVDSO     = isCallOf("runtime.nanotime1", "time.now")
)

// goTruth joins the traces of a thread's own stack and of its goroutine. It returns nil if
// they are not of the stop, or do not reach a root, as they do not from within a change of stacks.
func (s *Stop) goTruth(printed string) []string {
	heading, traces := quitHeading.FindStringSubmatch(printed), goroutine.FindAllStringSubmatch(printed, 2)
	if heading == nil || heading[1] != s.pc.String() || len(traces) == 0 || traces[0][2] != heading[2] {
		return nil
	}
	truth := goCalls(traces[0][3])
	hasGoroutine := traces[0][1] == "0" && len(traces) == 2 && traces[1][2] == heading[2]
	switch last := len(truth) - 1; {
	case last < 0, last == 0 && !isGoRoot(truth[0]):
		return nil
	case isGoRoot(truth[last]):
		return truth
	// A goroutine that the scheduler has just picked did not call it.
	case isGoScheduler(truth[last]) && (!hasGoroutine || slices.ContainsFunc(truth, isCallOf("runtime.schedule", "runtime.execute"))):
		return truth
	case hasGoroutine:
		return append(truth, slices.DeleteFunc(goCalls(traces[1][3]), isCallOf("runtime.systemstack_switch"))...)
	}
	return nil
}

// judgeByGoTrace compares the walk with what Go has printed, and reports whether that could be done.
func (s *Stop) judgeByGoTrace(printed string) bool {
	truth := s.goTruth(printed)
	if truth == nil {
		return false
	}
	var shown []string
	for _, frame := range s.Walk.Frames {
		for _, call := range frame.Calls {
			shown = append(shown, fmt.Sprintf("%s %s:%d", call.Function, call.File, call.Line))
		}
	}
	// Go starts at the caller of a function that is in the vDSO.
	if at := slices.IndexFunc(shown, callsVDSO); at >= 0 && !slices.ContainsFunc(truth, callsVDSO) {
		shown = shown[at+1:]
	}
	agree := func(shown, truth string) bool { return shown == truth || truth == elided }
	switch {
	case s.Walk.Stop == "" && slices.EqualFunc(shown, truth, agree):
		s.Outcome = Right
		return true
	case s.Walk.Stop != "" && slices.EqualFunc(shown, truth[:min(len(shown), len(truth))], agree):
		s.Outcome = ShortOrGuessed
	default:
		s.Outcome = Wrong
	}
	s.Misnamed = fmt.Errorf("Go has\n    %s", strings.Join(truth, "\n    "))
	return true
}
