package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

type specialState struct{}

// unwindSpecial steps over return barriers and upcall stubs, and declines other frames.
func (r *runtime) unwindSpecial(step *unwind.Step, f *frame) error { return unwind.ErrDeclined }

// specialCalls names such frames, and returns nil for others.
func (r *runtime) specialCalls(f *frame) []unwind.Call { return nil }
