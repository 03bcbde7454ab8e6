package engine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Calls lists what runtimes have in a frame, innermost first, with their scopes unread. It returns nil for
// a plain native frame. Where a native frame has more, an unwind.OwnCall holds the place of its function.
func (e *Engine) Calls(frame *unwind.Frame, merge *unwind.Merge) []unwind.Call {
	own, merged := e.ownCalls(frame), merge.Calls(frame)
	if own == nil {
		return merged
	}
	return unwind.WithOwn(merged, own)
}

// ownCalls returns nil for a frame that is named as native code.
func (e *Engine) ownCalls(frame *unwind.Frame) []unwind.Call {
	if frame.Runtime == nil {
		return frame.Calls(e.Space.Mem) // only a green thread's has any
	}
	pc, calls := frame.LookupPC(), frame.Calls(e.Space.Mem)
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

// completed adds names to a runtime's calls, if it has none for them.
func (e *Engine) completed(calls []unwind.Call, pc target.Addr) []unwind.Call {
	if len(calls) == 1 && calls[0].Function == "" && calls[0].File == "" && !calls[0].Internal && !calls[0].SharesCode {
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
		if call.Doubts = slices.Concat(call.Doubts, name.Doubts); call.Inlined {
			call.Scope = nil
		}
	}
	return calls
}
