package unwind

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// A Merge puts one thread's interpreted calls among its machine frames, for one stop.
// Frames may be shown to it in any order, since an address places each run.
type Merge struct {
	walker *Walker
	thread Thread
	// lists has an entry for each interpreter that a frame has needed.
	lists  []*runList
	placed map[target.Addr]bool // by anchor
}

// Merge starts one for a thread.
func (w *Walker) Merge(thread Thread) *Merge { return &Merge{walker: w, thread: thread} }

// OwnCall holds, among merged calls, the place of the frame's own function, which is named apart.
var OwnCall = Call{Kind: "own"}

// IsOwn reports whether the call is an OwnCall.
func IsOwn(call Call) bool { return call.Runtime == "" && call.Kind == OwnCall.Kind }

// WithOwn puts a frame's own calls in the place of the OwnCall. Interpreted calls belong to the
// function itself, so those that were inlined in it come first. merged may be nil.
func WithOwn(merged, own []Call) []Call {
	at, last := slices.IndexFunc(merged, IsOwn), len(own)-1
	if at < 0 {
		return own
	}
	return slices.Concat(own[:last], merged[:at], own[last:], merged[at+1:])
}

// Calls lists the calls that a frame interprets, an OwnCall, and then any gap with the
// calls that are known to be in it. It returns nil if there is nothing but the frame's own.
func (m *Merge) Calls(frame *Frame) []Call {
	inside, after := m.inside(frame), m.Gap(frame)
	if inside == nil && after == nil {
		return nil
	}
	return slices.Concat(inside, []Call{OwnCall}, after)
}

func (m *Merge) inside(frame *Frame) (calls []Call) {
	if frame.Runtime != nil || frame.Signal || frame.CFA == 0 {
		return nil
	}
	for _, interpreter := range m.walker.Interpreters {
		if !interpreter.Interprets(frame.LookupPC()) {
			continue
		}
		list := m.list(interpreter, frame)
		for _, run := range list.within(StackRest{m.walker.lowest(frame), m.endOf(frame, list.stack)}) {
			calls = append(calls, m.place(run, frame)...)
		}
	}
	return calls
}

// endOf returns where a frame's part of the stack ends. A CFA in no memory, as from
// an overwritten frame pointer, says nothing of that, and would take in every older run.
func (m *Merge) endOf(frame *Frame, stack StackRest) target.Addr {
	if frame.CFA > stack.High {
		if _, mapped := m.walker.Space.Mapping(frame.CFA - 1); !mapped {
			return frame.SP
		}
	}
	return max(frame.SP, frame.CFA)
}

// Gap lists what follows a frame whose caller is unknown: the runs that the walk passes over
// or leaves over, each between two marks. Without any, a walk that ends here gets no mark.
func (m *Merge) Gap(frame *Frame) (calls []Call) {
	gap := frame.Gap
	if gap == nil {
		return nil
	}
	if gap.Runtime != "" {
		calls = []Call{GapCall(gap.Runtime)}
	}
	for _, run := range m.inGap(frame) {
		// That calls are unknown goes without saying in a gap.
		if found := m.place(run, nil); slices.ContainsFunc(found, func(call Call) bool { return call.IsScript() }) {
			mark := GapCall(found[0].Runtime)
			if calls == nil {
				calls = []Call{mark}
			}
			calls = append(append(calls, found...), mark)
		}
	}
	return calls
}

// inGap lists the runs in a frame's gap, innermost first.
func (m *Merge) inGap(frame *Frame) (runs []Run) {
	for _, interpreter := range m.walker.Interpreters {
		list, before := m.list(interpreter, frame), len(runs)
		if frame.Gap.Runtime != "" {
			runs = append(runs, list.within(StackRest{frame.SP, frame.Gap.End})...)
		} else {
			runs = append(runs, m.leftOver(list, frame)...)
		}
		// Only their addresses order the runs of two interpreters.
		if 0 < before && before < len(runs) {
			slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(a.Anchor, b.Anchor) })
		}
	}
	return runs
}

// leftOver lists the runs that are older than any that a frame has taken.
func (m *Merge) leftOver(list *runList, last *Frame) (runs []Run) {
	walked := StackRest{list.stack.Low, m.endOf(last, list.stack)}
	for _, run := range slices.Backward(list.runs) {
		if m.placed[run.Anchor] || list.stack.Contains(last.SP) && walked.Contains(run.Anchor) {
			break
		}
		runs = append(runs, run)
	}
	slices.Reverse(runs)
	return runs
}

func (m *Merge) place(run Run, host *Frame) (calls []Call) {
	if m.placed == nil {
		m.placed = map[target.Addr]bool{}
	}
	m.placed[run.Anchor] = m.placed[run.Anchor] || host != nil
	fault := m.walker.Space.Mem.TrackReadFaults(func() { calls = run.Calls(host) })
	return withReadFault(calls, fault)
}

// list returns an interpreter's runs from a frame on.
func (m *Merge) list(interpreter Interpreter, frame *Frame) *runList {
	i := slices.IndexFunc(m.lists, func(list *runList) bool { return list.interpreter == interpreter })
	holdsStart := i >= 0 && m.lists[i].stack.Contains(m.walker.lowest(frame))
	if holdsStart && frame.CFA <= m.lists[i].stack.High {
		return m.lists[i]
	}
	switch stack := m.walker.stackFrom(frame, m.thread); {
	case i < 0:
		i, m.lists = len(m.lists), append(m.lists, m.newRunList(interpreter, frame, stack))
	case stack.Low >= stack.High: // a damaged sp, which is in no stack, must not cost the runs that were found
	case !holdsStart || stack.High > m.lists[i].stack.High:
		m.lists[i] = m.newRunList(interpreter, frame, stack)
	}
	return m.lists[i]
}
