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
	goroutine   = regexp.MustCompile(`(?m)^goroutine (\d+) gp=\w+ m=(\w+) (.*)\n((?:.+\n)+)`)
	firstPC     = regexp.MustCompile(` pc=(\w+)`)
	tracedCall  = regexp.MustCompile(`(?m)^(\S.*)\([^()]*\)\n\t(.+:\d+)|^\.\.\.(\d+) frames elided`)
)

// elided stands for a call that Go has only counted, and skipped for all that are newer than where it has started.
const elided, skipped = "...", "*"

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
)

// fromSaved is for a trace that starts at what a goroutine has saved for a system call or the vDSO.
// The first call has since moved on to another line.
func fromSaved(calls []string) []string {
	return slices.Concat([]string{skipped}, calls[min(1, len(calls)):])
}

// goTruths joins the traces of a thread's own stack and of its goroutine. There are several if that is parked, as Go
// does not say to which thread it is locked. There are none if the traces are not of the stop, or do not
// reach a root, as they do not from within a change of stacks.
func (s *Stop) goTruths(printed string) (truths [][]string) {
	const id, thread, state, calls = 1, 2, 3, 4
	heading, traces := quitHeading.FindStringSubmatch(printed), goroutine.FindAllStringSubmatch(printed, -1)
	if heading == nil || heading[1] != s.pc.String() || len(traces) == 0 || traces[0][thread] != heading[2] {
		return nil
	}
	own := goCalls(traces[0][calls])
	if first := firstPC.FindStringSubmatch(traces[0][calls]); first != nil && first[1] != s.pc.String() {
		own = fromSaved(own)
	}
	last := len(own) - 1
	hasGoroutine := traces[0][id] == "0" && len(traces) > 1 && traces[1][thread] == heading[2]
	switch {
	case last < 0, last == 0 && !isGoRoot(own[0]):
		return nil
	case isGoRoot(own[last]):
		return [][]string{own}
	// A goroutine that the scheduler has just picked did not call it.
	case isGoScheduler(own[last]) && (!hasGoroutine || slices.ContainsFunc(own, isCallOf("runtime.schedule", "runtime.execute"))):
		if !slices.ContainsFunc(own, isCallOf("runtime.stoplockedm")) {
			truths = append(truths, own)
		}
		for _, trace := range traces[1:] {
			if strings.Contains(trace[state], "locked to thread") {
				truths = append(truths, slices.Concat(own, goCalls(trace[calls])))
			}
		}
		return truths
	case !hasGoroutine:
		return nil
	}
	rest := goCalls(traces[1][calls])
	if len(rest) > 0 && isCallOf("runtime.systemstack_switch")(rest[0]) {
		rest = rest[1:]
	} else if !isGoScheduler(own[last]) || strings.Contains(traces[1][state], "[syscall") {
		rest = fromSaved(rest)
	}
	return [][]string{slices.Concat(own, rest)}
}

func agrees(shown, truth []string) bool {
	if at := slices.Index(truth, skipped); at >= 0 {
		for from := at + 1; from <= len(shown); from++ {
			if agrees(shown[:at], truth[:at]) && agrees(shown[from:], truth[at+1:]) {
				return true
			}
		}
		return false
	}
	return slices.EqualFunc(shown, truth, func(shown, truth string) bool { return shown == truth || truth == elided })
}

// judgeByGoTrace compares the walk with what Go has printed, and reports whether that could be done.
func (s *Stop) judgeByGoTrace(printed string) bool {
	truths := s.goTruths(printed)
	if truths == nil {
		return false
	}
	var shown []string
	for _, frame := range s.Walk.Frames {
		for _, call := range frame.Calls {
			shown = append(shown, fmt.Sprintf("%s %s:%d", call.Function, call.File, call.Line))
		}
	}
	s.Outcome, s.Misnamed = Wrong, fmt.Errorf("the runtime has\n    %s", strings.Join(truths[0], "\n    "))
	for _, truth := range truths {
		if s.Walk.Stop == "" && agrees(shown, truth) {
			s.Outcome, s.Misnamed = Right, nil
		} else if s.Walk.Stop != "" && agrees(shown, truth[:min(len(shown), len(truth))]) {
			s.Outcome = ShortOrGuessed
		}
	}
	return true
}
