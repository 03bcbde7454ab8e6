package v8

import "github.com/jitbt/jitbt/internal/unwind"

func (r *runtime) Calls(at *unwind.Frame) []unwind.Call {
	f, ok := at.Data.(*frame)
	switch {
	case !ok:
		return nil
	case f.stop != nil:
		return r.stopCalls(f)
	}
	return r.completeCalls(f)
}

// completeCalls lists what a fully built frame stands for.
func (r *runtime) completeCalls(f *frame) []unwind.Call {
	if !f.inBuiltin() {
		if calls := r.compiledCalls(f); calls != nil {
			return calls
		}
	}
	switch {
	case f.kind != scriptFrame:
		return internalCall(string(f.kind))
	case !f.inBuiltin():
		return []unwind.Call{{Runtime: runtimeName, Kind: "jit", Note: "code unknown"}}
	case r.isInterpreted(f.fp):
		return []unwind.Call{r.heap().interpretedCall(f.fp)}
	}
	return []unwind.Call{r.heap().builtinCall(f.fp)}
}

// isInterpreted reports whether the script frame at fp has the interpreter's layout.
func (r *runtime) isInterpreted(fp addr) bool {
	return r.typeOf(r.mem.Reader().Word(fp.Add(r.layout.bytecodeArraySlot))) == r.layout.bytecodeArrayType
}

// internalCall stands for a frame of V8's own.
func internalCall(kind string) []unwind.Call {
	return []unwind.Call{{Runtime: runtimeName, Kind: kind, Internal: true}}
}
