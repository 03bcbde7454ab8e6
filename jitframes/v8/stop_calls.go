package v8

import (
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
)

var (
	errBetweenCodes  = errors.New("the frame has left the code that it ran")
	errPlaceNotSaved = errors.New("the interpreter holds its place in a register")
)

// stopCalls lists what a frame that is not complete stands for.
func (r *runtime) stopCalls(f *frame) []unwind.Call {
	switch {
	case f.stop.handler != nil:
		return []unwind.Call{r.handledCall(f)}
	case f.stop.rebuilt:
		return []unwind.Call{r.interpretedCall(f.fp)}
	case !f.stop.unbuilt:
		// The builtin's name says why the function has no line.
		call, unknown := r.function(f.stop.function).call(unknownTier), unwind.Line|unwind.InlinedCalls
		if strings.HasPrefix(f.builtin.name, "Baseline") || strings.HasPrefix(f.builtin.name, "Interpreter") {
			unknown = unwind.Line
		}
		call.DoubtIf(unknown, errBetweenCodes)
		return append(unwind.InternalCall(runtimeName, f.builtin.name), call)
	case f.inBuiltin():
		return unwind.InternalCall(runtimeName, f.builtin.name)
	}
	return r.unbuiltCalls(f)
}

// handledCall is the interpreted call on whose behalf a handler was stopped.
func (r *runtime) handledCall(f *frame) unwind.Call {
	if place, ok := r.placeOf(f.stop.handler); ok {
		return r.interpretedCallAt(f.fp, place)
	}
	call := r.linelessCall(r.calleeAt(f.fp), string(interpreterCode), errPlaceNotSaved)
	call.Scope = r.frameScope(f.fp)
	return call
}

func (r *runtime) linelessCall(callee addr, kind string, why error) unwind.Call {
	return r.locatedCall(callee, kind, func(*function) (int, error) { return 0, why })
}

// unbuiltCalls names generated code from its pc.
func (r *runtime) unbuiltCalls(f *frame) []unwind.Call {
	c, ok := r.codeAt(f.pc)
	if !ok {
		if calls := r.wasmCalls(f, f.stop.instances...); calls != nil {
			return calls
		}
		return unwind.InternalCall(runtimeName, "Stub")
	}
	if c.kind == baselineCode {
		// Its code does not lead to its function, but it is frameless only on entry.
		h := r.heap()
		if r.isFunction(f.stop.function) && h.field(h.sharedOf(f.stop.function), r.layout.names.shared.data) == c.object {
			return []unwind.Call{r.callAtBytecode(f.stop.function, string(c.kind), functionEntry)}
		}
		return []unwind.Call{{Runtime: runtimeName, Kind: string(c.kind), Doubts: []unwind.Doubt{{Part: unwind.Function}}}}
	}
	frameless := *f
	frameless.fp, frameless.kind = 0, unknownFrame
	if calls := r.compiledCalls(&frameless); calls != nil {
		return calls
	}
	return unwind.InternalCall(runtimeName, "Stub")
}
