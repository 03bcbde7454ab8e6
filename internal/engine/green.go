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
	return unwind.WithRole[unwind.Scheduler](e.recognised) != nil
}

// CaptureGreen is Capture for all the threads that runtimes schedule themselves.
func (e *Engine) CaptureGreen(selection report.Selection) *report.Green {
	return e.ReadGreen(selection).Report()
}

// A GreenReading is the part of CaptureGreen that needs the process to stand still.
type GreenReading struct {
	engine    *Engine
	selection report.Selection
	// prefetched are yet to be read, from the memory that the pause has left in the cache.
	prefetched []unwind.Scheduler
	lists      []greenList
	stacks     map[*unwind.Frames]report.Stack
	stop       string
}

type greenList struct {
	runtime string
	threads []unwind.GreenThread
}

// ReadGreen lists the green threads and walks their stacks, or leaves to Report what it can.
func (e *Engine) ReadGreen(selection report.Selection) *GreenReading {
	g := &GreenReading{engine: e, selection: selection, stacks: map[*unwind.Frames]report.Stack{}}
	for _, scheduler := range unwind.WithRole[unwind.Scheduler](e.recognised) {
		// The cache may overflow in the prefetch, which does not read locals.
		if mem := e.Space.Mem; !e.options.Locals && mem.Reloaded() && e.prefetch(scheduler) && mem.Reloaded() {
			g.prefetched = append(g.prefetched, scheduler)
		} else {
			g.read(scheduler)
		}
	}
	return g
}

// prefetch reports whether the scheduler has taken that role, and has done the work.
func (e *Engine) prefetch(scheduler unwind.Scheduler) bool {
	prefetcher, ok := scheduler.(unwind.Prefetcher)
	return ok && Guard(func() error {
		prefetcher.PrefetchGreen(e.Walker)
		return nil
	}) == nil
}

func (g *GreenReading) read(scheduler unwind.Scheduler) {
	e, list := g.engine, greenList{runtime: scheduler.Info().Name}
	err := Guard(func() (err error) {
		list.threads, err = scheduler.GreenThreads(e.Walker)
		return err
	})
	if err != nil {
		g.stop = cmp.Or(g.stop, list.runtime+": "+err.Error())
	}
	g.lists = append(g.lists, list)
	for i := range list.threads {
		// A shared stack takes no more room, and NameAll limits how many frames are shown.
		frames := list.threads[i].Frames
		if _, walked := g.stacks[frames]; walked || frames == nil {
			continue
		}
		var stack report.Stack
		if err := e.collect(&stack, *frames, e.Walker.Merge(unwind.Thread{}), g.selection); err != nil {
			stack.Stop = err.Error()
		}
		g.stacks[frames] = stack
	}
}

// DiscardGreen is Discard for a whole reading.
func (e *Engine) DiscardGreen(g *GreenReading) {
	for _, stack := range g.stacks {
		e.Discard(stack)
	}
}

// Report lists each runtime's threads in the order of their ids. It must come before the next Invalidate.
func (g *GreenReading) Report() *report.Green {
	for _, scheduler := range g.prefetched {
		g.engine.Space.Mem.FromCache(func() { g.read(scheduler) })
	}
	g.prefetched = nil
	green := &report.Green{HasScheduler: len(g.lists) > 0, Stop: g.stop}
	for _, list := range g.lists {
		slices.SortFunc(list.threads, func(a, b unwind.GreenThread) int { return cmp.Compare(a.ID, b.ID) })
		green.Stacks = slices.Grow(green.Stacks, len(list.threads))
		for i := range list.threads {
			thread := &list.threads[i]
			stack := g.stacks[thread.Frames]
			stack.ID, stack.Name, stack.Runtime, stack.Status = thread.ID, thread.Name, list.runtime, &thread.Status
			green.Stacks = append(green.Stacks, stack)
		}
	}
	return green
}

// RehearseGreen lists the green threads of a running process, so that
// CaptureGreen is quick after a Reload.
func (e *Engine) RehearseGreen() {
	e.Space.Mem.Rehearse(min(limits.Room()/4, maxCachedHeap))
	for _, scheduler := range unwind.WithRole[unwind.Scheduler](e.recognised) {
		if e.prefetch(scheduler) {
			continue
		}
		_ = Guard(func() error {
			_, err := scheduler.GreenThreads(e.Walker)
			return err
		})
	}
}
