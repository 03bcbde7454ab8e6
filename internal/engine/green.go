package engine

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxCachedHeap holds the objects and stacks of about a million green threads.
const maxCachedHeap = 1 << 30

// HasGreenThreads reports whether the process has a runtime that may schedule threads itself.
func (e *Engine) HasGreenThreads() bool {
	return slices.ContainsFunc(e.recognised, func(runtime unwind.Runtime) bool {
		_, ok := runtime.(unwind.Scheduler)
		return ok
	})
}

// CaptureGreen is Capture for all the threads that runtimes schedule themselves.
func (e *Engine) CaptureGreen(selection report.Selection) *report.Green {
	green := new(report.Green)
	for _, runtime := range e.recognised {
		scheduler, ok := runtime.(unwind.Scheduler)
		if !ok {
			continue
		}
		var threads []unwind.GreenThread
		err := Guard(func() (err error) {
			threads, err = scheduler.GreenThreads(e.Walker)
			return err
		})
		name := runtime.Info().Name
		if err != nil {
			green.Stop = cmp.Or(green.Stop, name+": "+err.Error())
		}
		green.Stacks = e.appendGreen(green.Stacks, name, threads, selection)
	}
	return green
}

// appendGreen captures the threads of one runtime, in the order of their ids.
func (e *Engine) appendGreen(stacks []report.Stack, runtime string, threads []unwind.GreenThread, selection report.Selection) []report.Stack {
	type entry struct{ id, index int }
	order := make([]entry, len(threads))
	for i := range threads {
		order[i] = entry{threads[i].ID, i}
	}
	slices.SortFunc(order, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
	stacks = slices.Grow(stacks, len(threads))
	captured := map[*unwind.Frames]int{}
	for _, entry := range order {
		thread := &threads[entry.index]
		var stack report.Stack
		if i, found := captured[thread.Frames]; found {
			stack = stacks[i] // the frames take no more room, and NameAll limits how many are shown
		} else if thread.Frames != nil {
			captured[thread.Frames] = len(stacks)
			if err := e.collect(&stack, *thread.Frames, selection); err != nil {
				stack.Stop = err.Error()
			}
		}
		stack.ID, stack.Name, stack.Runtime, stack.Status = thread.ID, thread.Name, runtime, &thread.Status
		stacks = append(stacks, stack)
	}
	return stacks
}

// RehearseGreen lists the green threads of a running process, so that
// CaptureGreen is quick after a Reload.
func (e *Engine) RehearseGreen() {
	e.Space.Mem.Rehearse(min(limits.Room()/4, maxCachedHeap))
	for _, runtime := range e.recognised {
		if scheduler, ok := runtime.(unwind.Scheduler); ok {
			_ = Guard(func() error {
				_, err := scheduler.GreenThreads(e.Walker)
				return err
			})
		}
	}
}
