package report

import (
	"fmt"
	"strconv"
)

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
	} else if owner := g.owners[stack]; owner == stack {
		text += ", waits for itself"
	} else if owner != nil {
		text += ", waits for " + nameOf(owner)
	}
	if note := g.note(stack); note != "" {
		text += ", " + note
	}
	return text
}

// note says why no owner is named. One that is missing has ended, or is in another process.
func (g waitGraph) note(stack *Stack) string {
	if id := stack.Status.Owner.OwnID; id != 0 && g.knowsIDs && g.owners[stack] == nil && stack.Status.Note == "" {
		return fmt.Sprintf("its owner %d is not among the threads that were found", id)
	}
	return stack.Status.Note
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
