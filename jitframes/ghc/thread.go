package ghc

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxInCalls bounds a list of InCalls.
const maxInCalls = 1 << 17

var errResuming = errors.New("the Haskell thread is coming back from a C call, and the runtime does not name it at this instruction")

// baseOf returns the BaseReg of running code. Its register may hold something else in a
// safe call, or be unknown after C code that has no call frame information.
func (r *runtime) baseOf(frame *unwind.Frame) (target.Addr, error) {
	base, valid := frame.Regs.Get(r.regBase)
	fault := r.space.Mem.Probe(func() { valid = valid && r.isCapability(base-baseRegInCapability) })
	if !valid {
		base, valid = r.baseOfTask(frame)
	}
	if !valid {
		return 0, cmp.Or(fault, fmt.Errorf("neither %s nor the runtime's record of this OS thread leads to the Haskell thread", r.space.Arch.Names[r.regBase]))
	}
	return base, nil
}

// currentTSO returns the thread that a frame's capability is running.
func (r *runtime) currentTSO(frame *unwind.Frame) (target.Addr, error) {
	base, ok := frame.Regs.Get(r.regBase)
	if !ok {
		return 0, fmt.Errorf("%s, which leads to the Haskell thread, is unknown", r.space.Arch.Names[r.regBase])
	}
	return r.space.Mem.Word(base + baseCurrentTSO)
}

// runsThread reports whether a frame's registers lead to a running thread.
func (r *runtime) runsThread(frame *unwind.Frame) bool {
	tso, err := r.currentTSO(frame)
	return err == nil && r.hasType(tso, tsoType)
}

// callingTSO returns the thread of a frame that is in a safe call. Its
// capability may by now run other threads, even for other OS threads.
func (r *runtime) callingTSO(step *unwind.Step, base target.Addr, phase callPhase, walk *walkState) (target.Addr, error) {
	frame, read := step.Frame, r.space.Mem.Reader()
	call := r.newestInCall(read, frame, base)
	if phase == inCFunction {
		// Callbacks may have added InCalls, of which the walk has passed the suspended ones.
		if walk.inCall != 0 {
			call = read.Word(walk.inCall + inCallOuter)
		}
		for n := 0; call != 0 && read.Word(call+inCallSuspended) == 0 && n < maxInCalls; n++ {
			call = read.Word(call + inCallOuter)
		}
		if call == 0 {
			read.Failf("the runtime has no record of this C call from Haskell")
		}
	}
	if tso := read.Word(call + inCallSuspended); tso != 0 || read.Err() != nil {
		walk.inCall = call
		return tso, read.Err()
	}
	if tso, err := r.space.Mem.Word(base + baseCurrentTSO); tso != 0 || err != nil {
		return tso, err
	}
	return r.resumedTSO(step)
}

// resumedTSO finds the thread where resumeThread has it only in a register.
func (r *runtime) resumedTSO(step *unwind.Step) (target.Addr, error) {
	for reg := range step.Stopped.Known().All() {
		tso, _ := step.Stopped.Get(reg)
		if top, err := r.chunkOf(tso); err == nil && r.skipOwn(step.Frame.PC, top, top.savedSp, top.savedSp) != top.savedSp {
			return tso, nil
		}
	}
	return 0, errResuming
}

// newestInCall finds the Task of a frame's OS thread, which either holds the
// frame's capability or has a call suspended on it, and returns its newest InCall.
func (r *runtime) newestInCall(read *target.Reader, frame *unwind.Frame, base target.Addr) target.Addr {
	self, _ := frame.Regs.Get(r.space.Arch.TLS)
	isOurs := func(task target.Addr) bool {
		return task != 0 && (!r.threaded || read.Word(task+taskThread) == self)
	}
	task, call := read.Word(base+baseRunningTask), read.Word(base+baseSuspendedCalls)
	for n := 0; !isOurs(task); n++ {
		if call == 0 || n == maxInCalls {
			read.Failf("the runtime has no record of this OS thread's C call from Haskell")
			return 0
		}
		task, call = read.Word(call+inCallTask), read.Word(call+inCallNext)
	}
	if at := r.inCallField(read, task); at != 0 {
		return read.Word(at)
	}
	read.Fail(unsupportedLayout("Task", task))
	return 0
}

// inCallField returns where a Task has its newest InCall, or zero. That depends
// on the C library and the version, but only an InCall points back.
func (r *runtime) inCallField(read *target.Reader, task target.Addr) target.Addr {
	for at := task; at < task+maxTaskInCall && read.Err() == nil; at += word {
		if owner, err := r.space.Mem.ProbeWord(read.Word(at) + inCallTask); err == nil && owner == task {
			return at
		}
	}
	return 0
}
