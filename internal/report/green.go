package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// AllStacks lists the stacks of both kinds of thread, perhaps as copies.
func (r *Report) AllStacks() []Stack {
	if r.Green == nil {
		return r.Stacks
	}
	return slices.Concat(r.Stacks, r.Green.Stacks)
}

// ChangeStacks hands AllStacks to change, and keeps what that does to them.
func (r *Report) ChangeStacks(change func([]Stack)) {
	all := r.AllStacks()
	change(all)
	if r.Green != nil {
		copy(r.Stacks, all)
		copy(r.Green.Stacks, all[len(r.Stacks):])
	}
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
	var statuses []string
	threads := map[string][]string{}
	for _, stack := range stacks {
		status, thread := Escape(w.graph.describe(stack)), strconv.Itoa(stack.ID)
		if stack.Name != "" {
			thread += ` "` + Escape(stack.Name) + `"`
		}
		if len(stacks) == 1 {
			return fmt.Sprintf("Green thread %s (%s):", thread, status)
		}
		if threads[status] == nil {
			statuses = append(statuses, status)
		}
		threads[status] = append(threads[status], thread)
	}
	lines := []string{fmt.Sprintf("%d green threads with the same stack:", len(stacks))}
	for _, status := range statuses {
		lines = append(lines, fmt.Sprintf("  %s (%s)", strings.Join(threads[status], ", "), status))
	}
	return strings.Join(lines, "\n")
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
