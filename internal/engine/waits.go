package engine

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// keepInnermost yields a walk's frames, and keeps the first for the Lockers, however few are wanted.
func (e *Engine) keepInnermost(walk *unwind.Walk) unwind.Frames {
	e.innermost = e.innermost[:0]
	return func(yield func(*unwind.Frame) bool) error {
		wanted := true
		return walk.Frames(func(frame *unwind.Frame) bool {
			if len(e.innermost) < unwind.WaitFrames {
				e.innermost = append(e.innermost, *frame)
			}
			wanted = wanted && yield(frame)
			return wanted || len(e.innermost) < unwind.WaitFrames
		})
	}
}

// describeThread adds what the process knows a thread by, and what it waits for if there are
// frames, its innermost. An answer that has met a read fault is dropped.
func (e *Engine) describeThread(stack *report.Stack, thread unwind.Thread, frames []unwind.Frame) {
	mem := e.Space.Mem
	stack.InSystemCall = len(frames) > 0 && unwind.AtSystemCall(e.Space, frames[0].PC)
	err := Guard(func() error {
		stack.Self.Pointer = thread.Pointer
		_ = mem.Probe(func() { stack.Self.OwnID = e.Space.Pthreads().OwnID(thread.Pointer) })
		for _, runtime := range e.recognised {
			var name string
			if namer, ok := runtime.(unwind.ThreadNamer); ok && stack.RuntimeName == "" && mem.Probe(func() { name = namer.ThreadName(thread) }) == nil {
				stack.RuntimeName = name
			}
		}
		for _, runtime := range append(slices.Clip(e.recognised), e.libc) {
			locker, ok := runtime.(unwind.Locker)
			if !ok || len(frames) == 0 {
				continue
			}
			var status *unwind.Status
			if mem.Probe(func() { status = locker.Wait(thread, frames) }) == nil && status != nil {
				stack.Status, stack.Locker = status, runtime.Info().Name
				break
			}
		}
		return nil
	})
	if err != nil {
		stack.Stop = cmp.Or(stack.Stop, err.Error())
	}
}

// NameOwners is for a report that has only some of the threads. It lists all if one waits for another.
func (e *Engine) NameOwners(found *report.Report, list func() []target.Thread) {
	if !slices.ContainsFunc(found.Stacks, func(s report.Stack) bool { return s.Status != nil && s.Status.Owner != unwind.Owner{} }) {
		return
	}
	for _, thread := range list() {
		if !slices.ContainsFunc(found.Stacks, func(s report.Stack) bool { return s.ID == thread.ID }) {
			other := report.Stack{ID: thread.ID, Name: thread.Name}
			e.describeThread(&other, unwind.ThreadOf(e.Space.Arch, thread.ID, &thread.Regs), nil)
			found.Others = append(found.Others, other)
		}
	}
}
