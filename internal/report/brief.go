package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// How many calls of a stack are shown, by why it is. Further threads that matter get a line each, like idle ones.
const (
	crashCalls, guiltyCalls, otherCalls = 12, 6, 5
	briefStacks                         = 6
)

// A briefWriter writes what a person on call reads first.
type briefWriter struct {
	*textWriter
	report *Report
	shown  map[*Stack]bool
}

func (w *textWriter) brief(report *Report) {
	b := &briefWriter{w, report, map[*Stack]bool{}}
	b.deadlocks()
	threads := w.graph.threads
	for _, stack := range threads {
		if b.hasCrashed(stack) {
			b.stacks([]*Stack{stack}, crashCalls)
		}
	}
	for _, stack := range threads {
		if !stack.IsGreen() && (stack.ID == w.Selected || len(report.Stacks) == 1) {
			b.stacks([]*Stack{stack}, crashCalls)
		}
	}
	groups := b.group(b.active())
	for _, equal := range groups[:min(len(groups), briefStacks)] {
		b.stacks(equal, otherCalls)
	}
	b.others(slices.DeleteFunc(slices.Clone(threads), func(stack *Stack) bool { return b.shown[stack] }))
	if report.Green != nil {
		w.green(report.Green, nil)
	}
	fmt.Fprintf(w, "\n%s\n", w.faint.paint("Frames are left out; a run without --brief shows them."))
}

func (b *briefWriter) hasCrashed(stack *Stack) bool {
	return stack.Fault != nil || stack.Error != nil || b.report.Signal != nil && stack == &b.report.Stacks[0]
}

// deadlocks writes each cycle. The headings of its stacks say who waits for whom.
func (b *briefWriter) deadlocks() {
	for _, cycle := range b.graph.deadlocks() {
		fmt.Fprintf(b, "\n%s\n", b.alarm.paint(fmt.Sprintf("Deadlock of %s:", plural(len(cycle), "thread"))))
		for i, stack := range cycle {
			if i > 0 {
				b.WriteByte('\n')
			}
			b.stack([]*Stack{stack}, guiltyCalls)
		}
	}
}

// lockOwner returns the thread that holds what this one waits for. To wait for a thread's end is to be idle.
func (b *briefWriter) lockOwner(stack *Stack) *Stack {
	if stack.Status == nil || strings.HasSuffix(stack.Status.Reason, "join") {
		return nil
	}
	return b.graph.owners[stack]
}

func (b *briefWriter) isRunning(stack *Stack) bool {
	return !stack.IsGreen() && !stack.InSystemCall && stack.Status == nil && len(stack.Frames) > 0
}

// active lists the threads that run, then those that hold a lock which is wanted, and then those that want one.
func (b *briefWriter) active() []*Stack {
	var running, owners, blocked []*Stack
	for _, stack := range b.graph.threads {
		if owner := b.lockOwner(stack); owner != nil {
			if blocked = append(blocked, stack); b.lockOwner(owner) == nil {
				owners = append(owners, owner)
			}
		} else if b.isRunning(stack) {
			running = append(running, stack)
		}
	}
	listed := map[*Stack]bool{}
	return slices.DeleteFunc(slices.Concat(running, owners, blocked), func(stack *Stack) bool {
		repeated := listed[stack] || b.shown[stack]
		listed[stack] = true
		return repeated
	})
}

// group puts together the threads that would look the same.
func (b *briefWriter) group(stacks []*Stack) [][]*Stack {
	return groupBy(stacks, func(stack *Stack) string {
		return fmt.Sprint(stack.IsGreen(), b.state(stack), b.lines(stack, otherCalls))
	})
}

// groupBy keeps the order of each group's first.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	index := map[string]int{}
	for _, item := range items {
		text := key(item)
		if _, known := index[text]; !known {
			index[text], groups = len(groups), append(groups, nil)
		}
		groups[index[text]] = append(groups[index[text]], item)
	}
	return groups
}

// state is what a thread's heading says that it does.
func (b *briefWriter) state(stack *Stack) string {
	switch {
	case stack.Status != nil:
		return b.graph.describe(stack)
	case b.hasCrashed(stack), len(stack.Frames) == 0, stack.InSystemCall:
		return ""
	}
	return "running"
}

func (b *briefWriter) stacks(equal []*Stack, calls int) {
	if !b.shown[equal[0]] {
		b.WriteByte('\n')
		b.stack(equal, calls)
	}
}

func (b *briefWriter) stack(equal []*Stack, calls int) {
	for _, stack := range equal {
		b.shown[stack] = true
	}
	heading, state := namesOf(equal), b.state(equal[0])
	heading = strings.ToUpper(heading[:1]) + heading[1:]
	// The lock and its owner are what is read first, and must not be lost past the edge.
	if at := strings.LastIndex(state, ", waits for "); at >= 0 && len(heading)+len(state) > briefWidth-3 {
		state = Escape(state[:at]) + ",\n    " + Escape(state[at+2:])
	} else {
		state = Escape(state)
	}
	fmt.Fprintln(b, b.heading.paint(Escape(heading)+choose(state == "", "", ", ")+state+":"))
	for _, line := range b.lines(equal[0], calls) {
		fmt.Fprintln(b, line)
	}
}

// end says why a stack has no more frames, unless it is complete.
func (b *briefWriter) end(stack *Stack) string {
	switch {
	case stack.Stop != "":
		return b.alarm.paint("Backtrace stopped: " + Escape(stack.Stop))
	case stack.mounted():
		return "(" + framesElsewhere + ")"
	}
	return ""
}

// namesOf names one thread in full, and several by their names, with a * for the numbers in a pool's.
func namesOf(stacks []*Stack) string {
	if len(stacks) == 1 {
		if stack := stacks[0]; stack.Label != "" {
			return "thread " + stack.Label + choose(cmp.Or(stack.RuntimeName, stack.Name) == stack.Name, "", ` "`+stack.RuntimeName+`"`)
		}
		return nameOf(stacks[0])
	}
	const listed = 3
	var names []string
	for _, pool := range groupBy(stacks, func(stack *Stack) string { return poolName(stack.shownName()) }) {
		name := pool[0].shownName()
		if slices.ContainsFunc(pool, func(stack *Stack) bool { return stack.shownName() != name }) {
			name = poolName(name)
		}
		if name != "" {
			names = append(names, `"`+name+`"`)
		}
	}
	if len(names) > listed {
		names = append(names[:listed], omitted)
	}
	return strings.TrimSpace(plural(len(stacks), choose(stacks[0].IsGreen(), "green thread", "thread")) + " " + strings.Join(names, ", "))
}

// poolName takes the last number out of a thread's name.
func poolName(name string) string {
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	end := strings.LastIndexFunc(name, isDigit) + 1
	if end == 0 {
		return name
	}
	return strings.TrimRightFunc(name[:end], isDigit) + "*" + name[end:]
}
