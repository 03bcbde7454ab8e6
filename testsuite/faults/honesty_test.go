package faults

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// checkHonest says where a walk with failed reads misleads.
func checkHonest(got, clean *answer) error {
	if err := checkStack(&got.Stacks[0], &clean.Stacks[0], got.unsupported); err != nil {
		return err
	}
	for _, thread := range got.Green.Stacks {
		at := slices.IndexFunc(clean.Green.Stacks, func(s report.Stack) bool { return s.ID == thread.ID })
		if at < 0 && clean.Green.Stop != "" {
			continue
		} else if at < 0 {
			return fmt.Errorf("invented green thread: %d", thread.ID)
		}
		if err := checkGreen(&thread, &clean.Green.Stacks[at]); err != nil {
			return fmt.Errorf("green thread's %w (thread %d)", err, thread.ID)
		}
	}
	if len(got.Green.Stacks) < len(clean.Green.Stacks) && got.Green.Stop == "" && !got.unsupported {
		return fmt.Errorf("silently missing green threads: %d of %d are left", len(got.Green.Stacks), len(clean.Green.Stacks))
	}
	return nil
}

func checkGreen(got, clean *report.Stack) error {
	status, want := got.Status, clean.Status
	if status.State == unwind.UnknownState && len(got.Frames) == 0 {
		return nil
	}
	if status.State != unwind.UnknownState && status.State != want.State || !emptyOr(got.Name, clean.Name) ||
		!emptyOr(status.Reason, want.Reason) || !emptyOr(status.WaitsFor, want.WaitsFor) {
		return fmt.Errorf("wrong status: %q %+v, not %q %+v", got.Name, status, clean.Name, want)
	}
	return checkStack(got, clean, false)
}

func emptyOr[T comparable](got, want T) bool { return got == want || got == *new(T) }

var (
	vague = regexp.MustCompile(`^<(unavailable|unknown|optimized out|string of length \d+)>$|^\[object Function]$`)
	guess = regexp.MustCompile(`guessed`)
	gap   = regexp.MustCompile(`frames .* missing`)
)

func hasNote(frame *report.Frame, note *regexp.Regexp) bool {
	return slices.ContainsFunc(frame.Calls, func(call unwind.Call) bool { return note.MatchString(call.Note) })
}

func checkStack(got, clean *report.Stack, warned bool) error {
	for i, frame := range got.Frames {
		if i == len(clean.Frames) && clean.Stop != "" {
			return nil
		} else if i == len(clean.Frames) || frame.PC != clean.Frames[i].PC {
			return fmt.Errorf("invented frame: #%d at %v, called by %s", i, frame.PC, report.Describe(&got.Frames[i-1].Calls[0]))
		}
		if hasNote(frame, gap) {
			return nil
		}
		// Nothing is expected of a frame that the walk says it could not get past.
		excused := warned || i == len(got.Frames)-1 && got.Stop != ""
		if err := checkCalls(frame.Calls, clean.Frames[i].Calls, excused); err != nil {
			return fmt.Errorf("%w (#%d)", err, i)
		}
		if hasNote(frame, guess) {
			return nil // the two stacks need no longer be in step
		}
	}
	if len(got.Frames) < len(clean.Frames) && got.Stop == "" {
		return fmt.Errorf("silently short stack: %d of %d frames", len(got.Frames), len(clean.Frames))
	}
	return nil
}

// checkCalls wants some of the clean script calls, in order, and a note if not all.
// A note excuses only what is left out. A runtime's own frame may go by a less exact kind.
func checkCalls(got, clean []unwind.Call, excused bool) error {
	isOther := func(call unwind.Call) bool { return !call.IsScript() || call.Function == "" }
	rest, missing := slices.DeleteFunc(slices.Clone(clean), isOther), 0
	for _, call := range got {
		if excused = excused || call.Note != "" || call.IsScript() && call.Function == ""; isOther(call) || strings.Contains(call.Note, "internal unknown") {
			continue
		}
		if at := slices.IndexFunc(rest, func(want unwind.Call) bool { return isPartOf(call, want) }); at >= 0 {
			rest, missing = rest[at+1:], missing+at
		} else {
			return fmt.Errorf("wrong call: %s, not %s", report.Describe(&call), describe(rest))
		}
	}
	if missing+len(rest) > 0 && !excused {
		return fmt.Errorf("silently missing calls: %s, not %s", describe(got), describe(clean))
	}
	return nil
}

// isPartOf reports whether all that a call says is true of want.
func isPartOf(call, want unwind.Call) bool {
	// A formal's name may be lost, so values go by their place after any receiver.
	isThis := func(arg unwind.Arg) bool { return arg.Name == "this" }
	wanted := want.Args
	if hasThis := len(call.Args) > 0 && isThis(call.Args[0]); len(wanted) > 0 && isThis(wanted[0]) && !hasThis {
		wanted = wanted[1:]
	} else if hasThis && !slices.ContainsFunc(wanted, isThis) {
		wanted = slices.Insert(slices.Clone(wanted), 0, unwind.Arg{})
	}
	for i, arg := range call.Args {
		if !vague.MatchString(arg.Value) && (i >= len(wanted) || arg.Value != wanted[i].Value && !isStartOf(arg.Value, wanted[i].Value) &&
			!strings.HasPrefix(wanted[i].Value, "<un")) {
			return false
		}
	}
	anyTier := call.Kind == "jit" || call.Kind == "compiled" || call.Note != ""
	// Without V8's version, the static and the instance initializer go by one name.
	anyInitializer := call.Function == "<initializer>" && strings.HasSuffix(want.Function, "_initializer>")
	return (emptyOr(call.Function, want.Function) || anyInitializer || strings.Contains(call.Note, "name unknown")) &&
		emptyOr(call.File, want.File) && emptyOr(call.Line, want.Line) && (call.Kind == want.Kind || anyTier)
}

func isStartOf(cut, whole string) bool {
	start, isCut := strings.CutSuffix(cut, `"...`)
	return isCut && strings.HasPrefix(whole, start)
}

func describe(calls []unwind.Call) string {
	var texts []string
	for _, call := range calls {
		texts = append(texts, report.Describe(&call))
	}
	return "{" + strings.Join(texts, " | ") + "}"
}
