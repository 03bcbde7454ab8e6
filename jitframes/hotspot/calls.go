package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

func (f *frame) Calls(*unwind.Frame) []unwind.Call {
	if f.blob == nil {
		return unwind.InternalCall(runtimeName, "unknown code")
	}
	return f.runtime.calls(f)
}

// CallsAt implements unwind.AddressNamer. Only an interpreted frame and the frames in the heap need more than a pc.
func (r *runtime) CallsAt(at *unwind.Frame) []unwind.Call {
	f, err := r.frameAt(at.LookupPC(), at.PC, 0, 0)
	if err != nil || f.blob.isContinuationStubs() {
		return []unwind.Call{unwind.Generated}
	}
	return r.calls(f)
}

func (r *runtime) calls(f *frame) []unwind.Call {
	switch {
	case f.blob.name == upcallName:
		return unwind.InternalCall(runtimeName, "upcall")
	case f.blob.name == downcallName:
		return unwind.InternalCall(runtimeName, "downcall")
	case f.blob.isContinuationStubs():
		return r.barrierCalls(f)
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
