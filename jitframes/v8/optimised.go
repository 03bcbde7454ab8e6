package v8

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// compiledCalls lists the calls of a frame outside the blob, or nil if it runs no
// function. If f.fp is zero the frame is not built, and only its code is asked.
func (r *runtime) compiledCalls(f *frame) []unwind.Call {
	if f.kind == wasmFrame || f.kind == wasmSegmentFrame {
		return r.wasmFrameCalls(f)
	}
	if f.fp != 0 && f.kind != scriptFrame && f.kind != regexpFrame {
		return nil
	}
	c, ok := r.codeAt(f.pc)
	switch {
	case f.kind == regexpFrame || ok && c.kind == regexpCode:
		return []unwind.Call{r.regexpCall(f.fp)}
	case !ok || c.kind == otherCode:
		return nil
	case c.kind == maglevCode || c.kind == turbofanCode:
		return r.optimisedCalls(c, f)
	case c.kind == jsToWasmCode:
		return unwind.InternalCall(runtimeName, string(c.kind))
	case f.fp == 0:
		return nil
	case c.kind == interpreterCode:
		return []unwind.Call{r.interpretedCall(f.fp)}
	}
	return []unwind.Call{r.sparkplugCall(f.fp, c.positions, int(f.pc-c.start))}
}

// A site is a place in optimised code.
type site struct {
	pc          addr
	interrupted bool
}

// A siteCalls is what every frame at a site stands for, innermost first.
type siteCalls struct {
	calls []unwind.Call
	// args says where each call's receiver and arguments are, if that is known.
	args []inlinedArgs
	// unknown says why there are no calls.
	unknown error
}

var (
	errNoCodeTable    = errors.New("no table for this version")
	errNoCodePosition = errors.New("V8 keeps no position for this instruction")
)

func (r *runtime) optimisedCalls(c *code, f *frame) []unwind.Call {
	at := site{f.pc, f.interrupted}
	found := r.codes.sites.Get(r.mem, at, func() siteCalls { return r.siteCalls(c, at) })
	calls := slices.Clone(found.calls)
	if found.unknown != nil {
		calls = []unwind.Call{r.unplacedCall(c, f.fp, found.unknown)}
	}
	if f.fp == 0 {
		return calls
	}
	last := len(calls) - 1
	for i := range min(last, len(found.args)) {
		lost := r.mem.TrackReadFaults(func() { r.addInlinedArgs(&calls[i], c, f.fp, found.args[i]) })
		if calls[i].Scope == nil {
			calls[i].DoubtIf(unwind.RunTimeName, lost)
		}
	}
	// A damaged frame may hold another function than the code's.
	closure := r.calleeAt(f.fp)
	if shared, ok := r.codeFunction(c); (!ok || shared == r.function(closure).shared) && r.nameAfter(&calls[last], closure) {
		calls[last].Scope = unwind.ScopeFunc(func() []value.Variable { return r.optimisedArgs(c, f.fp, found.args) })
	}
	return calls
}

// nameAfter gives a call the name of its closure, which may have been computed
// or defined at run time. It reports whether the word is a closure.
func (r *runtime) nameAfter(call *unwind.Call, closure addr) bool {
	if !r.isFunction(closure) {
		return false
	}
	f := r.function(closure)
	if f.err == nil {
		call.Function = f.name
	} else if f.isLost() && call.Function != "" {
		call.DoubtIf(unwind.RunTimeName, f.err)
	}
	return f.err == nil
}

// siteCalls prefers a translation, which V8's own traces use. Only that has the
// builtins that were inlined, and only calls have one.
func (r *runtime) siteCalls(c *code, at site) (found siteCalls) {
	if !r.layout.tabled {
		return siteCalls{unknown: errNoCodeTable}
	}
	var index int
	var translated bool
	lost := r.mem.TrackReadFaults(func() { index, translated = r.deoptIndex(c, at) })
	if translated {
		found = r.translatedCalls(c, index)
		if at.interrupted {
			found.args = nil // a value may be on its way to its slot
		}
	} else {
		found = r.untranslatedCalls(c, at.pc)
		if len(found.calls) > 0 {
			if lost != nil {
				found.calls[0].DoubtIf(unwind.InlinedBuiltins, lost)
			} else if r.mayInlineBuiltins(c) {
				found.calls[0].Doubt(unwind.InlinedBuiltins, nil)
			}
			for i := range len(found.calls) - 1 {
				found.calls[i].DoubtIf(unwind.RunTimeName, lost)
			}
		}
	}
	unwind.MarkInlined(found.calls)
	return found
}

// unplacedCall names the function of optimised code in which pc tells nothing more.
func (r *runtime) unplacedCall(c *code, fp addr, why error) unwind.Call {
	h, unknown := r.heap(), unwind.Line|unwind.InlinedCalls
	if h.smi(c.data, r.layout.arrayData+r.layout.code.deoptInlinedCount*wordSize) == 0 && h.length(c.data) > 0 {
		unknown = unwind.Line
	}
	call := unwind.Call{Runtime: runtimeName, Kind: string(c.kind)}
	if shared, ok := r.codeFunction(c); ok {
		call = r.function(shared).call(call.Kind)
	} else if fp != 0 {
		call = r.function(r.calleeAt(fp)).call(call.Kind)
	} else {
		unknown |= unwind.Name
	}
	call.DoubtIf(unknown, why)
	return call
}
