package report

import (
	"fmt"
	"iter"
	"strconv"

	"github.com/jitbt/jitbt/internal/unwind"
)

// Green holds the threads that runtimes schedule themselves.
type Green struct {
	// HasScheduler means that a runtime was found which may have green threads.
	HasScheduler bool
	Stacks       []Stack
	// Stop says why some threads may be missing.
	Stop string
}

// Lists returns the stacks of both kinds of thread, and not copies of them.
func (r *Report) Lists() [][]Stack {
	if r.Green == nil {
		return [][]Stack{r.Stacks}
	}
	return [][]Stack{r.Stacks, r.Green.Stacks}
}

// Each yields the stacks of several lists.
func Each(lists [][]Stack) iter.Seq[*Stack] {
	return func(yield func(*Stack) bool) {
		for _, stacks := range lists {
			for i := range stacks {
				if !yield(&stacks[i]) {
					return
				}
			}
		}
	}
}

// Distinct is Each, but for the stacks that have the very frames of an earlier one, as green threads may.
func Distinct(lists [][]Stack) iter.Seq[*Stack] {
	return func(yield func(*Stack) bool) {
		seen := map[sharedFrames]bool{}
		for stack := range Each(lists) {
			if key := stack.shared(); !stack.IsGreen() || !seen[key] {
				if seen[key] = true; !yield(stack) {
					return
				}
			}
		}
	}
}

// sharedFrames is equal for green threads that share one stack.
type sharedFrames struct {
	first         **Frame
	count         int
	stop          string
	more, mounted bool
}

func (s *Stack) shared() sharedFrames {
	key := sharedFrames{nil, len(s.Frames), s.Stop, s.More, s.mounted()}
	if key.count > 0 {
		key.first = &s.Frames[0]
	}
	return key
}

const framesElsewhere = "its frames are in the stack of the OS thread that runs it"

// mounted reports whether the stack is that of a green thread whose frames an OS thread has.
func (s *Stack) mounted() bool { return s.Status != nil && s.Status.State == unwind.Running }

func (w *textWriter) green(green *Green, stacks []*Stack) {
	if w.Fold {
		for _, equal := range group(stacks, w.Options) {
			w.threads(w.greenHeading(equal), equal[0])
		}
	} else {
		for _, stack := range stacks {
			w.threads(w.greenHeading([]*Stack{stack}), stack)
		}
	}
	if green.Stop != "" {
		fmt.Fprintf(w, "\n%s\n", w.alarm.paint("Green threads may be missing: "+Escape(green.Stop)))
	} else if len(green.Stacks) == 0 && !green.HasScheduler {
		fmt.Fprintln(w, "\nNo green threads: no known runtime that has them was found.")
	} else if len(green.Stacks) == 0 {
		fmt.Fprintln(w, "\nNo green threads.")
	}
}

// greenHeading has a line for each thing that threads with one stack wait for.
func (w *textWriter) greenHeading(stacks []*Stack) string {
	type line struct {
		status  string
		threads []byte
	}
	var lines []line
	byStatus := make(map[string]int, len(stacks))
	for _, stack := range stacks {
		status := Escape(w.graph.describe(stack))
		at, listed := byStatus[status]
		if listed {
			lines[at].threads = append(lines[at].threads, ", "...)
		} else {
			at, byStatus[status], lines = len(lines), len(lines), append(lines, line{status: status})
		}
		if lines[at].threads = strconv.AppendInt(lines[at].threads, int64(stack.ID), 10); stack.Name != "" {
			lines[at].threads = append(lines[at].threads, ` "`+Escape(stack.Name)+`"`...)
		}
	}
	if len(stacks) == 1 {
		return fmt.Sprintf("Green thread %s (%s):", lines[0].threads, lines[0].status)
	}
	heading := fmt.Appendf(nil, "%d green threads with the same stack:", len(stacks))
	for _, line := range lines {
		heading = fmt.Appendf(heading, "\n  %s (%s)", line.threads, line.status)
	}
	return string(heading)
}

type (
	jsonGreen struct {
		Complete bool   `json:"complete"`
		Stop     string `json:"stop,omitempty"`
	}
	jsonStatus struct {
		Runtime  string   `json:"runtime,omitempty"`
		State    string   `json:"state"`
		Reason   string   `json:"reason,omitempty"`
		Objects  []string `json:"objects,omitempty"`
		WaitsFor int      `json:"waits_for,omitempty"`
		// WaitsForKind is there only if that thread is of the other kind than this one.
		WaitsForKind string `json:"waits_for_kind,omitempty"`
		Class        string `json:"class,omitempty"`
		Note         string `json:"note,omitempty"`
	}
)

func (g waitGraph) statusOf(stack *Stack) *jsonStatus {
	status := stack.Status
	if status == nil {
		return nil
	}
	entry := &jsonStatus{Runtime: stack.Runtime, State: string(status.State), Reason: status.Reason, WaitsFor: status.WaitsFor, Class: status.Class, Note: g.note(stack)}
	if owner := g.owners[stack]; owner != nil && !owner.IsGreen() {
		if entry.WaitsFor = owner.ID; stack.IsGreen() {
			entry.WaitsForKind = "os"
		}
	} else if status.WaitsFor != 0 && !stack.IsGreen() {
		entry.WaitsForKind = "green"
	}
	for _, object := range status.Objects {
		entry.Objects = append(entry.Objects, object.String())
	}
	return entry
}
