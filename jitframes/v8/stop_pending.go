package v8

import "github.com/jitbt/jitbt/internal/unwind"

type (
	stop      struct{}
	stopState struct{}
)

// unwindStop finds the caller of a frame that is not complete, and reports whether it was one.
func (r *runtime) unwindStop(*unwind.Step, *frame) (bool, error) { return false, nil }

func (r *runtime) stopCalls(f *frame) []unwind.Call { return r.completeCalls(f) }
