package engine

import (
	"maps"
	"sync"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// NameAll adds the native calls to captured stacks. Most of the time goes into
// opening each module's debug information, so modules are worked on side by side.
func (e *Engine) NameAll(stacks []report.Stack) {
	wanted := e.unnamed(stacks)
	var workers sync.WaitGroup
	for module, calls := range wanted {
		// Opening may read the process, which only this goroutine may do.
		module.File()
		workers.Go(func() {
			for pc := range calls {
				calls[pc] = nativeCalls(module, pc)
			}
		})
	}
	workers.Wait()
	for _, calls := range wanted {
		maps.Copy(e.nativeCalls, calls)
	}
	for _, stack := range stacks {
		for i := range stack.Frames {
			e.name(&stack.Frames[i])
		}
	}
}

// unnamed gives each module an empty entry for each pc that is still to be named.
func (e *Engine) unnamed(stacks []report.Stack) map[*object.Module]map[target.Addr][]unwind.Call {
	wanted := map[*object.Module]map[target.Addr][]unwind.Call{}
	for _, stack := range stacks {
		for i := range stack.Frames {
			frame := &stack.Frames[i]
			if !frame.Native || frame.Signal || frame.Module == nil || e.nativeCalls[frame.LookupPC] != nil {
				continue
			}
			if wanted[frame.Module] == nil {
				wanted[frame.Module] = map[target.Addr][]unwind.Call{}
			}
			wanted[frame.Module][frame.LookupPC] = nil
		}
	}
	return wanted
}

var (
	signalCalls  = []unwind.Call{{Function: "<signal handler called>"}}
	unknownCalls = []unwind.Call{{}}
)

func (e *Engine) name(frame *report.Frame) {
	switch {
	case !frame.Native:
	case frame.Signal:
		frame.Calls = signalCalls
	case frame.Module == nil:
		frame.Calls = unknownCalls
	default:
		if frame.Calls = e.nativeCalls[frame.LookupPC]; frame.Calls == nil {
			frame.Calls = nativeCalls(frame.Module, frame.LookupPC)
			e.nativeCalls[frame.LookupPC] = frame.Calls
		}
	}
}

// nativeCalls returns at least one call. A failure costs only this frame's name.
func nativeCalls(module *object.Module, pc target.Addr) []unwind.Call {
	var calls []unwind.Call
	err := Guard(func() error {
		locations := module.Calls(pc)
		for i, at := range locations {
			calls = append(calls, unwind.Call{Function: at.Function, File: at.File, Line: at.Line, Inlined: i < len(locations)-1})
		}
		return nil
	})
	if err != nil {
		return []unwind.Call{{Note: err.Error()}}
	}
	return calls
}
