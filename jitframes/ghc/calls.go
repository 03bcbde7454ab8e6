package ghc

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/ghc/internal/names"
)

// The kinds of code: compiled Haskell, and the runtime system's own in Cmm.
const (
	haskellKind = "haskell"
	rtsKind     = "rts"
)

// callsByType holds the frames that are known by their type, with or without symbols.
var callsByType = map[frameType][]unwind.Call{
	updateFrame:     unwind.InternalCall(runtimeName, "Update"),
	catchFrame:      unwind.InternalCall(runtimeName, "Catch"),
	atomicallyFrame: unwind.InternalCall(runtimeName, "Atomically"),
	catchRetryFrame: unwind.InternalCall(runtimeName, "CatchRetry"),
	catchSTMFrame:   unwind.InternalCall(runtimeName, "CatchSTM"),
	underflowFrame:  unwind.InternalCall(runtimeName, "Underflow"),
	stopFrame:       unwind.InternalCall(runtimeName, "Stop"),
	retBCO:          unwind.InternalCall(runtimeName, "Bytecode"),
	annotationFrame: unwind.InternalCall(runtimeName, "Annotation"),
	stgRun:          unwind.InternalCall(runtimeName, "StgRun"),
	adjustor:        unwind.InternalCall(runtimeName, "Adjustor"),
}

func (a *activation) Calls(frame *unwind.Frame) []unwind.Call {
	r, kind := a.runtime, a.kind
	if calls, ok := callsByType[kind]; ok {
		return calls
	}
	// What precedes a return point is its info table, and no call instruction.
	pc := frame.PC
	if kind == running {
		pc = frame.LookupPC()
	}
	return r.names.Get(r.space.Mem, pc, func() []unwind.Call { return []unwind.Call{r.callAt(pc)} })
}

func (r *runtime) callAt(pc target.Addr) unwind.Call {
	call := unwind.Call{Runtime: runtimeName, Kind: haskellKind}
	if module := r.space.Module(pc); module != nil {
		at := module.Calls(pc)[0]
		call.Function, call.File, call.Line = at.Function, at.File, at.Line
	}
	switch {
	case call.Function == "":
		call.Doubt(unwind.Name, unwind.Caveatf("no symbol"))
	case names.IsRuntime(call.Function):
		call.Kind = rtsKind
	}
	return call
}

// hasHaskell reports whether a module defines or uses code of GHC's runtime.
func hasHaskell(module *object.Module) bool { return module.HasSymbolPrefix(names.RuntimePrefix) }
