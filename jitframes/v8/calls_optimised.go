package v8

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

// siteCalls lists the calls at a place in optimised code, or at least the function of the code.
func (f *frame) siteCalls(c *code.Code, site code.Site) []unwind.Call {
	if site.Err == nil {
		return slices.Clone(site.Calls)
	}
	unknown := unwind.Line
	if f.code.MayInline(c) {
		unknown |= unwind.InlinedCalls
	}
	shared, err := f.code.Function(c)
	if err != nil && f.stop != nil {
		return doubted(c.Kind, unwind.Name|unknown, site.Err)
	} else if err != nil {
		shared = f.word(f.fp, functionSlot)
	}
	call := f.heap.Function(shared).Call(c.Kind)
	call.Doubt(unknown, site.Err)
	return []unwind.Call{call}
}

// optimisedCalls adds to siteCalls what only a complete frame has: closures and variables.
func (f *frame) optimisedCalls(c *code.Code) []unwind.Call {
	site := f.code.SiteAt(c, f.pc, f.interrupted)
	calls := f.siteCalls(c, site)
	last := len(calls) - 1
	own := &code.State{Place: heap.Place{Err: code.ErrNoPosition}}
	for i := range site.States {
		if state := &site.States[i]; i == last {
			own = state
		} else if state.Values != nil && f.rename(&calls[i], func() (addr, bool) { return f.code.Tagged(state.Values[0], f.fp+returnSlot) }) {
			calls[i].Scope = &scope{frame: f, place: state.Place, state: state, inlined: true}
		}
	}
	if f.rename(&calls[last], func() (addr, bool) {
		// A damaged frame may hold another function than the code's.
		shared, err := f.code.Function(c)
		return f.word(f.fp, functionSlot), err != nil || shared == f.callee().Shared || f.callee().IsUnreadable()
	}) {
		calls[last].Scope = &scope{frame: f, place: own.Place, state: own}
	}
	return calls
}

// rename gives a call the name of its closure, which may have been computed or
// defined at run time. It reports whether that was found.
func (f *frame) rename(call *unwind.Call, find func() (closure addr, ok bool)) (found bool) {
	var unreadable error
	fault := f.mem.Probe(func() {
		if closure, ok := find(); ok && f.heap.IsFunction(closure) {
			function := f.heap.Function(closure)
			if found = function.Err == nil; found {
				call.Function = function.Name
			} else if function.IsUnreadable() {
				unreadable = function.Err
			}
		}
	})
	if !found && call.Function != "" {
		call.DoubtIf(unwind.RunTimeName, cmp.Or(unreadable, fault))
	}
	return found
}
