package engine

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// RuntimeCalls lists the calls in a frame that a runtime owns. It returns nil
// for a frame that is named as native code.
func (e *Engine) RuntimeCalls(frame *unwind.Frame) []unwind.Call {
	if frame.Via == unwind.ViaGap {
		return e.gapCalls(frame)
	}
	if frame.Runtime == nil {
		return nil
	}
	pc, calls := frame.LookupPC(), e.ownersCalls(frame)
	if len(calls) == 0 {
		if e.Space.Module(pc) != nil {
			return nil
		}
		calls = []unwind.Call{unwind.Generated}
	} else if frame.Runtime == e.registered && e.givenName(pc) != nil {
		return e.namesAt(pc)
	}
	return e.completed(calls, pc)
}

// ownersCalls asks a frame's runtime for its calls. Interrupted code that a runtime
// cannot identify passes for one of its stubs, so that is in doubt if memory was lost.
func (e *Engine) ownersCalls(frame *unwind.Frame) (calls []unwind.Call) {
	if !frame.Interrupted {
		return frame.Runtime.Calls(frame)
	}
	lost := e.Space.Mem.Losing(func() { calls = frame.Runtime.Calls(frame) })
	lost = cmp.Or(frame.Lost, lost)
	if last := len(calls) - 1; lost != nil && last >= 0 && calls[last].Internal && calls[last].Note == "" {
		calls = slices.Clone(calls)
		calls[last].AddUnknown("script calls", lost)
	}
	return calls
}

// completed adds names to a runtime's calls, if it has none for them.
func (e *Engine) completed(calls []unwind.Call, pc target.Addr) []unwind.Call {
	if len(calls) == 1 && calls[0].Function == unwind.Nameless {
		call := calls[0]
		call.Function = ""
		return []unwind.Call{call}
	}
	if len(calls) == 1 && calls[0].Function == "" && calls[0].File == "" && !calls[0].Internal {
		return withNames(calls[0], e.namesAt(pc))
	}
	return calls
}

// namesAt names code without the help of the runtime that unwinds it.
func (e *Engine) namesAt(pc target.Addr) []unwind.Call {
	return e.names.Get(e.Space.Mem, pc, func() []unwind.Call {
		if given := e.givenName(pc); given != nil {
			return given
		}
		if module := e.Space.Module(pc); module != nil && (module.HasCode(pc) || e.registered.Name(pc) == nil) {
			return nativeCalls(module, pc)
		}
		objects := e.registered.Name(pc)
		if len(objects) > 0 && objects[0].Line > 0 {
			return objects
		}
		if files := e.sideFiles.Name(pc); len(files) > 0 {
			return files
		}
		return objects
	})
}

// withNames gives a nameless call the functions and places of named.
func withNames(nameless unwind.Call, named []unwind.Call) []unwind.Call {
	calls := slices.Repeat([]unwind.Call{nameless}, max(1, len(named)))
	for i, name := range named {
		call := &calls[i]
		call.Function, call.File, call.Line, call.Inlined = name.Function, name.File, name.Line, name.Inlined
		if call.AddNote(name.Note); call.Inlined {
			call.Args = nil
		}
	}
	return calls
}

// HostedCalls lists the calls that runtimes have within a module's native frame.
func (e *Engine) HostedCalls(frame *unwind.Frame) (calls []unwind.Call) {
	if frame.Runtime != nil || frame.Signal || frame.CFA == 0 {
		return nil
	}
	for _, runtime := range e.Walker.Runtimes {
		if host, ok := runtime.(unwind.Host); ok && host.Hosts(frame.LookupPC()) {
			calls = append(calls, host.Hosted(frame)...)
		}
	}
	return calls
}
