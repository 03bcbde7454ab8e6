package engine

import (
	"runtime"
	"slices"
	"sync"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

var (
	signalCalls  = []unwind.Call{{Function: "<signal handler called>"}}
	unknownCalls = []unwind.Call{{}}
)

// minWorkers lets downloads overlap on a small machine.
const minWorkers = 8

// NameAll adds the native calls and the original places to captured stacks, and ends the capture.
func (e *Engine) NameAll(lists ...[]report.Stack) {
	e.budget = captureBudget{}
	nameByModule(unnamedFrames(lists...))
	for stack := range report.Distinct(lists) {
		e.mapCauses(stack)
		for _, frame := range stack.Frames {
			frame.Calls = e.SourceMaps.Apply(frame.Calls)
		}
	}
	fitCalls(lists...)
}

type unnamedFrame struct {
	*report.Frame
	merged []unwind.Call
}

// unnamedFrames names the frames that need no module, and returns the rest, each once.
func unnamedFrames(lists ...[]report.Stack) map[*object.Module][]unnamedFrame {
	unnamed := map[*object.Module][]unnamedFrame{}
	for stack := range report.Distinct(lists) {
		for _, frame := range stack.Frames {
			merged := frame.Calls
			if merged != nil && !slices.ContainsFunc(merged, unwind.IsOwn) {
				continue // a runtime's, or shared and seen before
			}
			if frame.Signal {
				frame.Calls = unwind.WithOwn(merged, signalCalls)
			} else if frame.Calls = unwind.WithOwn(merged, unknownCalls); frame.Module != nil {
				unnamed[frame.Module] = append(unnamed[frame.Module], unnamedFrame{frame, merged})
			}
		}
	}
	return unnamed
}

// nameByModule works on modules side by side, since most of the time goes into
// opening each one's debug information.
func nameByModule(unnamed map[*object.Module][]unnamedFrame) {
	var workers sync.WaitGroup
	// Each worker may hold a module's tables in the making.
	turns := make(chan struct{}, max(runtime.GOMAXPROCS(0), minWorkers))
	defer workers.Wait()
	for module, frames := range unnamed {
		// Opening may read the process, which only this goroutine may do.
		module.File()
		turns <- struct{}{}
		workers.Go(func() {
			defer func() { <-turns }()
			// An interpreter's frames differ in their calls, and so share a pc without sharing a record.
			named := map[target.Addr][]unwind.Call{}
			for _, frame := range frames {
				if named[frame.LookupPC] == nil {
					named[frame.LookupPC] = nativeCalls(module, frame.LookupPC)
				}
				frame.Calls = unwind.WithOwn(frame.merged, named[frame.LookupPC])
			}
		})
	}
}

// nativeCalls returns at least one call. A failure costs only this frame's name.
func nativeCalls(module *object.Module, pc target.Addr) []unwind.Call {
	var calls []unwind.Call
	err := Guard(func() error {
		calls = unwind.Call{}.At(module.Calls(pc))
		return nil
	})
	if err != nil {
		return []unwind.Call{{Doubts: []unwind.Doubt{{Part: unwind.Function, Cause: unwind.Caveatf("%w", err)}}}}
	}
	if module.Unverified() {
		for i := range calls {
			calls[i].Doubt(unwind.Function, unwind.ErrUnverified)
		}
	}
	return calls
}
