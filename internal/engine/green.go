package engine

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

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
		slices.SortFunc(threads, func(a, b unwind.GreenThread) int { return cmp.Compare(a.ID, b.ID) })
		for _, thread := range threads {
			stack := report.Stack{ID: thread.ID, Name: thread.Name, Runtime: name, Status: &thread.Status}
			if thread.Frames != nil {
				if err := e.collect(&stack, thread.Frames, selection); err != nil {
					stack.Stop = err.Error()
				}
			}
			green.Stacks = append(green.Stacks, stack)
		}
	}
	return green
}
