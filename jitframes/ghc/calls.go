package ghc

import "github.com/jitbt/jitbt/internal/unwind"

// names holds what naming has learnt.
type names struct{}

func (r *runtime) Calls(*unwind.Frame) []unwind.Call {
	return []unwind.Call{{Runtime: runtimeName}}
}
