package backtrace

import "github.com/jitbt/jitbt/internal/report"

// Deadlocks lists the cycles in which each thread waits for the next, and the last for the
// first, with no time-out. Green threads are in them only if [Options.Green] is set.
func (r *Report) Deadlocks() (cycles [][]Thread) {
	owners := r.report.Owners()
	for _, stacks := range r.report.Deadlocks() {
		cycle := make([]Thread, len(stacks))
		for i, stack := range stacks {
			cycle[i] = r.threadOf(stack, owners)
		}
		cycles = append(cycles, cycle)
	}
	return cycles
}

func (r *Report) threadOf(stack *report.Stack, owners map[*report.Stack]*report.Stack) Thread {
	thread := Thread{ID: stack.ID, Name: stack.Name, Label: stack.RuntimeName, Stop: stack.Stop, stack: *stack, detail: r.detail}
	status := stack.Status
	if status == nil {
		return thread
	}
	thread.Reason, thread.WaitsFor, thread.WaitsForGreen = status.Reason, status.WaitsFor, status.WaitsFor != 0
	if owner := owners[stack]; owner != nil {
		thread.WaitsFor = owner.ID
	}
	for _, object := range status.Objects {
		thread.Objects = append(thread.Objects, uint64(object))
	}
	return thread
}
