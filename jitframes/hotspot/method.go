package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

type namesState struct{}

func (r *runtime) interpretedCalls(f *frame) []unwind.Call { return internal("interpreted") }

func (r *runtime) compiledCalls(f *frame) []unwind.Call { return internal(f.blob.name) }
