package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/jitbt/jitbt/internal/unwind"
)

// IsGreen reports whether the thread is one that a runtime schedules itself.
func (s *Stack) IsGreen() bool { return s.Runtime != "" }

// everyStack lists the kernel's threads, and then the green ones.
func (r *Report) everyStack() (all []*Stack) {
	for i := range r.Stacks {
		all = append(all, &r.Stacks[i])
	}
	if r.Green != nil {
		for i := range r.Green.Stacks {
			all = append(all, &r.Green.Stacks[i])
		}
	}
	return all
}

// A waitGraph has an edge from each thread to the one that must act before it can go on.
type waitGraph struct {
	threads []*Stack
	owners  map[*Stack]*Stack
}

type greenID struct {
	runtime string
	id      int
}

func (r *Report) waitGraph() waitGraph {
	graph := waitGraph{r.everyStack(), map[*Stack]*Stack{}}
	known, green := map[unwind.Owner]*Stack{}, map[greenID]*Stack{}
	for _, stack := range graph.threads {
		if stack.IsGreen() {
			green[greenID{stack.Runtime, stack.ID}] = stack
		} else {
			known[unwind.Owner{Pointer: stack.Self.Pointer}], known[unwind.Owner{OwnID: stack.Self.OwnID}] = stack, stack
		}
	}
	delete(known, unwind.Owner{})
	for _, stack := range graph.threads {
		status, owner := stack.Status, (*Stack)(nil)
		switch {
		case status == nil:
		case status.WaitsFor != 0 && stack.IsGreen():
			owner = green[greenID{stack.Runtime, status.WaitsFor}]
		case status.WaitsFor != 0:
			owner = green[greenID{stack.Locker, status.WaitsFor}]
		case known[unwind.Owner{Pointer: status.Owner.Pointer}] != nil:
			owner = known[unwind.Owner{Pointer: status.Owner.Pointer}]
		default:
			owner = known[unwind.Owner{OwnID: status.Owner.OwnID}]
		}
		if owner != nil {
			graph.owners[stack] = owner
		}
	}
	return graph
}

// Deadlocks lists the cycles of threads in which each waits for the next, and none will ever give up.
func (r *Report) Deadlocks() [][]*Stack { return r.waitGraph().deadlocks() }

func (g waitGraph) deadlocks() (cycles [][]*Stack) {
	// A thread waits for one other at most, so each is passed once.
	passedFrom := map[*Stack]*Stack{}
	for _, start := range g.threads {
		var path []*Stack
		at := start
		for ; g.owners[at] != nil && at.Status.Forever && passedFrom[at] == nil; at = g.owners[at] {
			passedFrom[at], path = start, append(path, at)
		}
		if passedFrom[at] == start {
			cycles = append(cycles, path[slices.Index(path, at):])
		}
	}
	return cycles
}

// nameOf gives a thread as a sentence has it.
func nameOf(stack *Stack) string {
	text := "thread " + strconv.Itoa(stack.ID)
	if stack.IsGreen() {
		text = "green " + text
	}
	if name := stack.shownName(); name != "" {
		text += ` "` + name + `"`
	}
	return text
}

func (s *Stack) shownName() string {
	if s.RuntimeName != "" {
		return s.RuntimeName
	}
	return s.Name
}

// describe says what a thread is doing, or nothing if that is not known.
func (g waitGraph) describe(stack *Stack) string {
	status := stack.Status
	if status == nil {
		return ""
	}
	text := string(status.State)
	if status.Reason != "" {
		text += " on " + status.Reason
	}
	for _, object := range status.Objects {
		text += " " + object.String()
	}
	if status.Class != "" {
		text += " (" + status.Class + ")"
	}
	if status.WaitsFor != 0 {
		text += fmt.Sprintf(", waits for green thread %d", status.WaitsFor)
	} else if owner := g.owners[stack]; owner != nil {
		text += ", waits for " + nameOf(owner)
	}
	return text
}

// deadlocks writes each cycle with its threads' stacks, and returns the threads that it has shown.
func (w *textWriter) deadlocks() map[*Stack]bool {
	shown := map[*Stack]bool{}
	for _, cycle := range w.graph.deadlocks() {
		fmt.Fprintf(w, "\n%s\n", w.alarm.paint("Deadlock:"))
		for _, stack := range cycle {
			fmt.Fprintf(w, "  %s\n", Escape(nameOf(stack)+" is "+w.graph.describe(stack)))
		}
		for _, stack := range cycle {
			if shown[stack] = true; stack.IsGreen() {
				w.threads(w.greenHeading([]*Stack{stack}), stack)
			} else {
				w.threads(w.threadHeading(stack), stack)
			}
		}
	}
	return shown
}
