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

// unverifiedNote marks a call whose name and line come from a file that may be another build.
const unverifiedNote = "unverified file"

// minWorkers lets downloads overlap on a small machine.
const minWorkers = 8

// NameAll adds the native calls to captured stacks, and ends the capture.
func (e *Engine) NameAll(stacks []report.Stack) {
	e.haul = haul{}
	nameByModule(unnamedFrames(stacks))
	fitCalls(stacks)
}

// unnamedFrames names the frames that need no module, and returns the rest, each once.
func unnamedFrames(stacks []report.Stack) map[*object.Module][]*report.Frame {
	unnamed := map[*object.Module][]*report.Frame{}
	for _, stack := range stacks {
		for _, frame := range stack.Frames {
			switch {
			case frame.Calls != nil: // a runtime's, or shared and seen before
			case frame.Signal:
				frame.Calls = signalCalls
			case frame.Module == nil:
				frame.Calls = unknownCalls
			default:
				frame.Calls = unknownCalls
				unnamed[frame.Module] = append(unnamed[frame.Module], frame)
			}
		}
	}
	return unnamed
}

// nameByModule works on modules side by side, since most of the time goes into
// opening each one's debug information.
func nameByModule(unnamed map[*object.Module][]*report.Frame) {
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
			for _, frame := range frames {
				// Hosted calls belong to the function itself, not to what is inlined in it.
				calls := nativeCalls(module, frame.LookupPC)
				frame.Calls = slices.Insert(calls, len(calls)-1, frame.Hosted...)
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
		return []unwind.Call{{Note: err.Error()}}
	}
	if module.Unverified() {
		for i := range calls {
			calls[i].AddNote(unverifiedNote)
		}
	}
	return calls
}
