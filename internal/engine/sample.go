package engine

import (
	"cmp"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxSampleRecords bounds what a long run of samples keeps of a JIT's ever new addresses.
const maxSampleRecords = 1 << 14

// Sample is Capture for one of many looks at a thread, in an engine that has Options.OnlyFrames.
// It counts towards no later limit. outermost is the sp of the last frame.
func (e *Engine) Sample(thread target.Thread) (stack report.Stack, outermost target.Addr) {
	if len(e.records) > maxSampleRecords {
		clear(e.records)
	}
	defer func() { e.budget = captureBudget{} }()

	walked := unwind.ThreadOf(e.Space.Arch, thread.ID, &thread.Regs)
	walk := e.Walker.StartThread(walked, thread.Regs, true)
	frames := func(yield func(*unwind.Frame) bool) error {
		return walk.Frames(func(frame *unwind.Frame) bool {
			outermost, _ = frame.Regs.Get(e.Space.Arch.SP)
			return yield(frame)
		})
	}
	if err := e.collect(&stack, frames, e.Walker.Merge(walked), report.Selection{}); err != nil {
		stack.Stop = cmp.Or(thread.Problem, err.Error())
	}
	return stack, outermost
}

func dropScopes(calls []unwind.Call) []unwind.Call {
	for i := range calls {
		if calls[i].Scope != nil { // calls without one may be shared
			calls[i].Scope = nil
		}
	}
	return calls
}

// RuntimeName returns what a runtime calls a thread, or nothing.
func (e *Engine) RuntimeName(thread target.Thread) string {
	stack := e.Capture(thread, report.Selection{Limit: 1})
	e.Discard(stack)
	return stack.RuntimeName
}

// Keep readies a sampled frame to be named when its script has moved, or the process has ended.
func (e *Engine) Keep(frame *report.Frame) *report.Frame {
	if frame.Module != nil {
		frame.Module.File()
	}
	kept := *frame
	kept.Calls = append([]unwind.Call(nil), e.SourceMaps.Apply(frame.Calls)...)
	for i := range kept.Calls {
		kept.Calls[i].Source = nil
	}
	return &kept
}

// NameFrames adds the native calls to frames that Keep gave.
func (e *Engine) NameFrames(frames []*report.Frame) {
	nameByModule(unnamedFrames([]report.Stack{{Frames: frames}}))
}

// HasInterpreter reports whether some runtime keeps calls in lists of its own, off the stack.
func (e *Engine) HasInterpreter() bool {
	return len(unwind.WithRole[unwind.Interpreter](e.found())) > 0
}

// RuntimeFiles lists the paths of the modules that hold a language's runtime.
func (e *Engine) RuntimeFiles() (paths []string) {
	for _, module := range e.Space.Modules() {
		if len(e.detected[module].languages) > 0 {
			paths = append(paths, module.Path)
		}
	}
	return paths
}
