package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

func (r *runtime) Calls(at *unwind.Frame) []unwind.Call {
	f, found := at.Data.(*frame)
	if !found {
		return unwind.InternalCall(runtimeName, "unknown code")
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
		return unwind.InternalCall(runtimeName, "call stub")
	}
	return unwind.InternalCall(runtimeName, r.stubName(f))
}
