package v8

import "github.com/jitbt/jitbt/internal/unwind"

// compiledCalls lists the calls of a complete frame outside the blob, or nil if its code is unknown.
func (r *runtime) compiledCalls(*frame) []unwind.Call { return nil }
