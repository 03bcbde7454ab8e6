package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

type stopState struct{}

// unwindStop steps over a frame that may not be whole, and declines one that is.
func (r *runtime) unwindStop(step *unwind.Step, f *frame) error { return unwind.ErrDeclined }
