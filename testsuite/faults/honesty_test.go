package faults

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// checkHonest says where a walk with failed reads misleads.
func checkHonest(got, clean *answer) error {
	if err := checkStack(&got.Stacks[0], &clean.Stacks[0], got.unsupported); err != nil {
		return err
	}
	if err := checkCauses(got, clean); err != nil {
		return err
	}
	if err := checkInsides(got.insides, clean.insides); err != nil {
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
	if frames := slices.Concat(got.Frames, clean.Frames); slices.ContainsFunc(frames, func(f *report.Frame) bool { return f.PC != 0 }) {
		return checkStack(got, clean, false)
	}
	// Suspended coroutines have no pcs to keep two stacks in step, so their calls are one list.
	return checkCalls(allCalls(got), allCalls(clean), got.Stop != "")
}

func allCalls(stack *report.Stack) (calls []unwind.Call) {
	for _, frame := range stack.Frames {
		calls = append(calls, frame.Calls...)
	}
	return calls
}

func emptyOr[T comparable](got, want T) bool { return got == want || got == *new(T) }

var vague = regexp.MustCompile(`^<(unavailable|unknown|optimized out|string of length \d+)>$|^\[object Function]$`)

func checkStack(got, clean *report.Stack, warned bool) error {
	for i, frame := range got.Frames {
		if i == len(clean.Frames) && clean.Stop != "" {
			return nil
		} else if warned && skipsJITEntry(got, clean, i) {
			return nil // the two stacks are no longer in step
		} else if i == len(clean.Frames) || frame.PC != clean.Frames[i].PC {
			return fmt.Errorf("invented frame: #%d at %v, after %s", i, frame.PC, describe(got.Frames[max(i-1, 0)].Calls))
		}
		if slices.ContainsFunc(frame.Calls, unwind.IsGap) {
			return nil
		}
		// Nothing is expected of a frame that the walk says it could not get past.
		excused := warned || i == len(got.Frames)-1 && got.Stop != ""
		if err := checkCalls(frame.Calls, clean.Frames[i].Calls, excused); err != nil {
			return fmt.Errorf("%w (#%d)", err, i)
		}
		warned = warned || slices.ContainsFunc(frame.Calls, func(call unwind.Call) bool { return call.IsUnsureOf(unwind.OlderScriptCalls) })
		if frame.Via == unwind.ViaGuess {
			return nil // the two stacks need no longer be in step
		}
	}
	if len(got.Frames) < len(clean.Frames) && got.Stop == "" {
		return fmt.Errorf("silently short stack: %d of %d frames", len(got.Frames), len(clean.Frames))
	}
	return nil
}

// skipsJITEntry reports whether frame i is the caller of CPython 3.15's entry into a trace. Where the
// interpreter cannot be read, the CFI that it has registered for the trace is used, and leads there.
func skipsJITEntry(got, clean *report.Stack, i int) bool {
	return i > 0 && i+1 < len(clean.Frames) && got.Frames[i].PC == clean.Frames[i+1].PC &&
		slices.ContainsFunc(clean.Frames[i].Calls, func(call unwind.Call) bool { return call.Function == "_PyJIT_Entry" })
}

// checkCalls wants the clean script calls, in order. A doubt excuses only the part
// that it names, and only at its own place. A runtime's own frame may go by a less exact kind.
func checkCalls(got, clean []unwind.Call, excused bool) error {
	clean = slices.DeleteFunc(slices.Clone(clean), func(call unwind.Call) bool { return !call.IsScript() })
	switch spread := spreadBuiltinDoubt(got); {
	case !matches(spread, clean, true):
		return fmt.Errorf("wrong call: %s, not %s", describe(got), describe(clean))
	case !excused && !matches(spread, clean, false):
		return fmt.Errorf("silently missing calls or parts: %s, not %s", describe(got), describe(clean))
	}
	return nil
}

// spreadBuiltinDoubt repeats that doubt at each call. It is said once, and speaks of the whole machine frame.
func spreadBuiltinDoubt(calls []unwind.Call) []unwind.Call {
	calls = slices.Clone(calls)
	for i := 1; i < len(calls); i++ {
		if calls[i-1].Inlined && calls[i-1].IsUnsureOf(unwind.InlinedBuiltins) {
			calls[i].Doubts = append(slices.Clip(calls[i].Doubts), unwind.Doubt{Part: unwind.InlinedBuiltins})
		}
	}
	return calls
}

// matches reports whether got can stand for the clean script calls. If excused, anything may be left out.
func matches(got, clean []unwind.Call, excused bool) bool {
	if len(got) == 0 {
		return len(clean) == 0 || excused
	}
	call := got[0]
	// What a call hides lies just inside it.
	if len(clean) > 0 && (excused || mayHide(call, clean[0])) && matches(got, clean[1:], excused) {
		return true
	}
	// Code that cannot be identified may be a runtime's own, and a descriptor may not know which it is.
	mayBeInternal := call.Function == "" && (excused || call.IsUnsureOf(unwind.Function|unwind.Name|unwind.Callers)) || call.IsUnsureOf(unwind.Kind)
	// CPython 3.15 registers its traces under one name, which shows where no rule can read them.
	mayBeInternal = mayBeInternal || call.Function == "py::jit:executor"
	if (!call.IsScript() || mayBeInternal) && matches(got[1:], clean, excused) {
		return true
	}
	// SpiderMonkey's trace may leave out the function that holds an inlined call. It is a true call all the same.
	if len(clean) > 0 && call.IsUnsureOf(unwind.InlinedCalls) && strings.Contains(report.Describe(&clean[0]), "runs in the frame of "+call.Function+";") {
		return matches(got[1:], clean[1:], excused)
	}
	return call.IsScript() && len(clean) > 0 && isPartOf(call, clean[0]) && (excused || saysWhatIsMissing(call, clean[0])) &&
		matches(got[1:], clean[1:], excused)
}

func mayHide(call, hidden unwind.Call) bool {
	return call.IsUnsureOf(unwind.ScriptCalls) || hidden.Inlined && call.IsUnsureOf(unwind.Function|unwind.InlinedCalls) ||
		hidden.Inlined && hidden.File == "" && call.IsUnsureOf(unwind.InlinedBuiltins)
}

// saysWhatIsMissing reports whether a call has a doubt for each part of want that it lacks.
func saysWhatIsMissing(call, want unwind.Call) bool {
	says := func(isSame bool, parts unwind.Part) bool { return isSame || call.IsUnsureOf(parts|unwind.Function) }
	return says(call.Function != "" || want.Function == "", unwind.Name) && says(call.File == want.File, unwind.File|unwind.Name) &&
		says(call.Line == want.Line, unwind.Line|unwind.File)
}

// isPartOf reports whether all that a call says is true of want.
func isPartOf(call, want unwind.Call) bool {
	// A formal's name may be lost, so values go by their place after any receiver.
	isThis := func(arg value.Variable) bool { return arg.Name == "this" }
	args, wanted := call.Args(), want.Args()
	if hasThis := len(args) > 0 && isThis(args[0]); len(wanted) > 0 && isThis(wanted[0]) && !hasThis {
		wanted = wanted[1:]
	} else if hasThis && !slices.ContainsFunc(wanted, isThis) {
		wanted = slices.Insert(slices.Clone(wanted), 0, value.Variable{Value: value.Text("")})
	}
	for i, arg := range args {
		if text := arg.Value.String(); !vague.MatchString(text) && (i >= len(wanted) || arg.Value != wanted[i].Value && !isStartOf(text, wanted[i].Value.String()) &&
			!strings.HasPrefix(wanted[i].Value.String(), "<un")) {
			return false
		}
	}
	anyTier := call.Kind == "jit" || call.Kind == "compiled" || call.IsUnsureOf(unwind.Kind|unwind.Function)
	// Without V8's version, the static and the instance initializer go by one name.
	anyInitializer := call.Function == "<initializer>" && strings.HasSuffix(want.Function, "_initializer>")
	return (emptyOr(call.Function, want.Function) || anyInitializer || call.IsUnsureOf(unwind.Name|unwind.RunTimeName)) &&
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
