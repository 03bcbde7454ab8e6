package cpython

import (
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

const pythonKind = "python"

// calls describes a run. lags means that its first frame may be past the instruction that it records.
func (r *runtime) calls(of run, lags bool) []unwind.Call {
	calls := make([]unwind.Call, 0, len(of.frames))
	for i, frame := range of.frames {
		if call, isCall := r.call(frame, lags && i == 0); isCall {
			calls = append(calls, call)
		}
	}
	if of.err != nil {
		calls = append(calls, unwind.UnreadCalls(runtimeName, of.err))
	}
	return calls
}

// call describes a frame, unless Python's own stacks would leave it out.
func (r *runtime) call(frame addr, lags bool) (call unwind.Call, isCall bool) {
	call = unwind.Call{Runtime: runtimeName, Kind: pythonKind}
	in := r.heap.Reader()
	code := r.heap.Code(heap.Untag(in.Field(frame, r.layout.Frame.Code)))
	if in.Fail(code.Err); in.Err() != nil {
		call.Doubt(unwind.Function, in.Err())
		return call, true
	}
	index := in.Instruction(frame, code)
	if !in.HasStarted(frame, code, index) && !(lags && in.CanStart(code)) && in.Err() == nil {
		return call, false
	}
	// Without its instruction, only the code tells a call from a constructor's helper.
	if own := r.heap.Reader(); in.Err() != nil {
		if canStart := own.CanStart(code); own.Err() != nil {
			return unwind.UnreadCalls(runtimeName, own.Err()), true
		} else if !canStart {
			return call, false
		}
	}
	call.Function, call.File = code.Name, code.File
	call.DoubtIf(unwind.Name, code.NameErr)
	call.DoubtIf(unwind.File, code.FileErr)
	if call.Line = in.Line(code, index); call.Line == 0 {
		call.Doubt(unwind.Line, in.Err())
	} else if lags {
		recorded := call
		call.Line = 0
		call.Doubt(unwind.Line, nil)
		call.Hint([]unwind.Call{recorded})
	}
	call.Scope = &heap.Scope{Heap: r.heap, Frame: frame, Code: code}
	return call, true
}
