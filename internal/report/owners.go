package report

import (
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
)

// A waitGraph has an edge from each thread to the one that must act before it can go on.
type waitGraph struct {
	threads []*Stack
	owners  map[*Stack]*Stack
	// knowsIDs means that each of the kernel's threads can be found by its own id.
	knowsIDs bool
}

// IsGreen reports whether the thread is one that a runtime schedules itself.
func (s *Stack) IsGreen() bool { return s.Runtime != "" }

func pointersTo(all []*Stack, stacks []Stack) []*Stack {
	for i := range stacks {
		all = append(all, &stacks[i])
	}
	return all
}

type greenID struct {
	runtime string
	id      int
}

// waitGraph lists the kernel's threads, and then the green ones.
func (r *Report) waitGraph() waitGraph {
	graph, green := waitGraph{threads: pointersTo(nil, r.Stacks), owners: map[*Stack]*Stack{}}, map[greenID]*Stack{}
	var known map[unwind.Owner]*Stack
	known, graph.knowsIDs = byIdentity(pointersTo(slices.Clone(graph.threads), r.Others))
	if r.Green != nil {
		graph.threads = pointersTo(graph.threads, r.Green.Stacks)
	}
	if slices.ContainsFunc(graph.threads, func(s *Stack) bool { return s.Status != nil && s.Status.WaitsFor != 0 }) {
		for _, stack := range graph.threads[len(r.Stacks):] {
			green[greenID{stack.Runtime, stack.ID}] = stack
		}
	}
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

// byIdentity finds a thread by either field of an Owner. What two threads share leads to neither.
func byIdentity(threads []*Stack) (known map[unwind.Owner]*Stack, knowsIDs bool) {
	// A thread whose registers are unknown has no own id, but the others may show that it is the kernel's.
	sameIDs := slices.ContainsFunc(threads, func(s *Stack) bool { return s.Self.OwnID == s.ID }) &&
		!slices.ContainsFunc(threads, func(s *Stack) bool { return s.Self.OwnID != 0 && s.Self.OwnID != s.ID })
	known, knowsIDs = make(map[unwind.Owner]*Stack, 2*len(threads)), true
	for _, stack := range threads {
		id := stack.Self.OwnID
		if sameIDs {
			id = stack.ID
		}
		knowsIDs = knowsIDs && id != 0 && known[unwind.Owner{OwnID: id}] == nil
		for _, key := range [...]unwind.Owner{{Pointer: stack.Self.Pointer}, {OwnID: id}} {
			if _, taken := known[key]; taken {
				known[key] = nil
			} else {
				known[key] = stack
			}
		}
	}
	delete(known, unwind.Owner{})
	return known, knowsIDs
}

// Owners gives, for each waiting thread, the one that it waits for, if the report has that.
func (r *Report) Owners() map[*Stack]*Stack { return r.waitGraph().owners }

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
		if i := slices.Index(path, at); i >= 0 {
			cycles = append(cycles, fromLowest(path[i:]))
		}
	}
	return cycles
}

// fromLowest starts a cycle at its lowest id, so that it reads the same from every source.
func fromLowest(cycle []*Stack) []*Stack {
	first := slices.Index(cycle, slices.MinFunc(cycle, func(a, b *Stack) int { return a.ID - b.ID }))
	return slices.Concat(cycle[first:], cycle[:first])
}
