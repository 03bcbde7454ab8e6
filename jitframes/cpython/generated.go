package cpython

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/jit"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/numba"
)

func init() { object.RegisterLanguage(numba.Language{}) }

// generating is a runtime that also unwinds its traces and trampolines.
type generating struct {
	*runtime
	*jit.Code
}

// withGeneratedCode makes the runtime an unwind.Unwinder, where the conventions of its code are known.
func (r *runtime) withGeneratedCode(branch string) unwind.Runtime {
	if r.generated = jit.New(runtimeName, r.space, r.module, r.layout, branch); r.generated == nil {
		return r
	}
	r.info.OnlyGenerated = true
	return &generating{r, r.generated}
}

// activeFlag, in a thread state's status, is clear while the thread has let go of the interpreter.
const activeFlag = 1 << 4

// mayLag reports whether the JIT may have taken a run past the instruction that its first frame records.
func (r *runtime) mayLag(of run, host *unwind.Frame) bool {
	if r.generated == nil || len(of.frames) == 0 || !r.generated.MayLag(host) {
		return false
	}
	in := r.heap.Reader()
	isRunning := in.Int(of.state, r.layout.Thread.Status)&activeFlag != 0 && in.Field(of.state, r.layout.Thread.Frame) == of.frames[0]
	return isRunning || in.Err() != nil || r.generated.MayLagInCall(host)
}
