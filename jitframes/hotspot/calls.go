package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

func (r *runtime) Calls(at *unwind.Frame) []unwind.Call {
	f, found := at.Data.(*frame)
	if !found {
		return internal("unknown code")
	}
	return r.calls(f)
}

func (r *runtime) calls(f *frame) []unwind.Call {
	if calls := r.specialCalls(f); calls != nil {
		return calls
	}
	switch f.kind {
	case interpretedFrame:
		return r.interpretedCalls(f)
	case compiledFrame, wrapperFrame:
		return r.compiledCalls(f)
	case callStubFrame:
		return internal("call stub")
	}
	return internal(r.stubName(f))
}

// internal stands for a frame of the JVM's own.
func internal(kind string) []unwind.Call {
	return []unwind.Call{{Runtime: runtimeName, Kind: kind, Internal: true}}
}
