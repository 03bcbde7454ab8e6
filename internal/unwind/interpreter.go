package unwind

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// An Interpreter is a Runtime whose calls have no machine frames of their own, but run within native ones.
type Interpreter interface {
	Runtime
	// Interprets reports whether a native frame at pc (its LookupPC) may run such
	// calls. Like Owns it must be quick, and its answer must never change.
	Interprets(pc target.Addr) bool
	// Runs lists a thread's runs, innermost first. stack is what the walk has yet to
	// reach, and this is asked again if the walk comes to another. An interpreter that
	// cannot tell whose a run is must list only those within it. Calls that cannot
	// be read are an UnreadRun, anchored at stack.Low if nowhere better.
	Runs(thread Thread, stack StackRest) []Run
}

// A Linker is an Interpreter whose lists are broken for a few instructions whenever it adds to them.
type Linker interface {
	Interpreter
	// RunsAtStop takes the place of Runs where its code was interrupted. The walk is about to come to that frame.
	RunsAtStop(thread Thread, stack StackRest, walk *Walk) []Run
}

// A Run is the calls that one native frame interprets.
type Run struct {
	// Anchor is an address within that frame. Unlike a count of frames, it cannot slip by one.
	Anchor target.Addr
	// Calls lists them, innermost first. host is that frame. It is nil in a gap, where
	// the walk did not reach it, and so may have missed others that it called.
	Calls func(host *Frame) []Call
}

// UnreadCalls stands for interpreted calls that cannot be read.
func UnreadCalls(runtime string, why error) Call {
	return unread(runtime, ScriptCalls, Caveatf("interpreted calls unknown: %w", why))
}

// UnreadRun stands for runs that cannot be read, from its anchor to the root.
func UnreadRun(runtime string, anchor target.Addr, why error) Run {
	call := unread(runtime, ScriptCalls|OlderScriptCalls, Caveatf("older interpreted calls unknown: %w", why))
	return Run{anchor, func(*Frame) []Call { return []Call{call} }}
}

func unread(runtime string, parts Part, why error) Call {
	return Call{Runtime: runtime, Kind: "Interpreter", Internal: true, Doubts: []Doubt{{parts, why}}}
}

// A runList is what one interpreter has said of a thread.
type runList struct {
	interpreter Interpreter
	stack       StackRest
	runs        []Run
	// byAnchor holds the indexes of runs, in the order of their addresses.
	byAnchor []int
}

func (m *Merge) newRunList(interpreter Interpreter, from *Frame, stack StackRest) *runList {
	var runs []Run
	if linker, ok := interpreter.(Linker); ok && from.Interrupted && linker.Interprets(from.PC) {
		runs = linker.RunsAtStop(m.thread, stack, m.walker.Start(from.Regs, true))
	} else {
		runs = interpreter.Runs(m.thread, stack)
	}
	list := &runList{interpreter, stack, runs, make([]int, len(runs))}
	for i := range runs {
		list.byAnchor[i] = i
	}
	slices.SortFunc(list.byAnchor, func(a, b int) int { return cmp.Compare(runs[a].Anchor, runs[b].Anchor) })
	return list
}

// within returns the runs that are anchored in a part of the stack, innermost first.
func (l *runList) within(part StackRest) (runs []Run) {
	from := func(addr target.Addr) int {
		at, _ := slices.BinarySearchFunc(l.byAnchor, addr, func(i int, addr target.Addr) int { return cmp.Compare(l.runs[i].Anchor, addr) })
		return at
	}
	indexes := slices.Clone(l.byAnchor[from(part.Low):from(max(part.Low, part.High))])
	slices.Sort(indexes)
	for _, i := range indexes {
		runs = append(runs, l.runs[i])
	}
	return runs
}
