package hotspot

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxPushed is room for the 14 argument registers, which a JNI wrapper saves while it waits for a lock.
const maxPushed = 32 * wordSize

func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	at := step.Frame
	fp, _ := at.Regs.Get(target.RBP)
	f, err := r.frameAt(at.LookupPC(), at.PC, at.SP, fp)
	if err != nil {
		return new(frame), err
	}
	at.Start = f.blob.code.start
	if step.Tracing() {
		step.Notef("in the blob %q at %v", f.blob.name, f.blob.addr)
	}
	if err = r.unwindFrame(step, f); err == nil {
		return f, r.followUnpacking(step, f)
	}
	// gdb drops a frame that it cannot tell from its callee, and all interpreted frames have one start.
	at.Start = at.PC
	return f, err
}

func (r *runtime) unwindFrame(step *unwind.Step, f *frame) error {
	switch {
	case f.blob.name == upcallName:
		return r.unwindUpcall(step, f)
	case f.blob.isContinuationStubs():
		return r.unwindBarrier(step, f)
	case f.kind == wrapperFrame && f.interrupted && r.aboutToYield(f):
		return leaveEntered(step, f)
	}
	if err := r.unwindStop(step, f); !errors.Is(err, unwind.ErrDeclined) {
		return err
	}
	return r.unwindWhole(step, f)
}

// unwindWhole steps over a frame that is fully built.
func (r *runtime) unwindWhole(step *unwind.Step, f *frame) error {
	switch {
	case f.kind == interpretedFrame:
		return r.unwindInterpreted(step, f)
	case f.kind == callStubFrame:
		return r.unwindCallStub(step, f)
	case f.blob.frameSize >= linkSize:
		if r.restorePC(f); step.Tracing() {
			explainSized(step, f)
		}
		return leave(step, f.link())
	}
	return fmt.Errorf("the JVM's %q at %v has no known size of frame", f.blob.name, f.pc)
}

func explainSized(step *unwind.Step, f *frame) {
	step.Notef("the blob gives a frame of %d bytes", uint64(f.blob.frameSize))
	if f.deoptimised {
		step.Notef("deoptimised: it was at %v, and will go on in the interpreter", f.pc)
	}
}

// link returns where a frame with a size has saved its caller's rbp. Code that
// moves sp for a call to C has made rbp point there.
func (f *frame) link() addr {
	link := f.sp + f.blob.frameSize - linkSize
	pushedArguments := f.kind == wrapperFrame && f.fp > link && f.fp-link <= maxPushed
	alignedSP := f.kind == stubFrame && f.fp == link+wordSize
	if pushedArguments || alignedSP {
		return f.fp
	}
	return link
}

// leave returns through the saved rbp at link and the return address above it.
func leave(step *unwind.Step, link addr) error {
	step.Frame.CFA = link + linkSize
	if err := step.Load(target.RBP, link); err != nil {
		return err
	}
	return step.Return(link + returnSlot)
}

func checkFP(step *unwind.Step, f *frame) error {
	if f.fp < f.sp || f.fp%wordSize != 0 {
		return step.BadFP("Java", f.fp)
	}
	return nil
}

func (r *runtime) unwindInterpreted(step *unwind.Step, f *frame) error {
	if err := checkFP(step, f); err != nil {
		return err
	}
	if err := r.readInterpreted(f); err != nil {
		return err
	}
	if err := leave(step, f.fp); err != nil {
		return err
	}
	return step.Load(target.RSP, f.fp.Add(senderSPSlot))
}

func (r *runtime) unwindCallStub(step *unwind.Step, f *frame) error {
	if err := checkFP(step, f); err != nil {
		return err
	}
	for register, slot := range callStubSaves {
		step.Restore(register, f.fp.Add(slot))
	}
	return leave(step, f.fp)
}

// leaveEntered steps over code that starts with "push rbp; mov rbp, rsp", and has not undone that.
func leaveEntered(step *unwind.Step, f *frame) error {
	const pushSize = 1
	switch f.pc - f.blob.code.start {
	case 0:
		return returnAtSP(step, f)
	case pushSize:
		return leave(step, f.sp)
	}
	if err := checkFP(step, f); err != nil {
		return err
	}
	return leave(step, f.fp)
}

func returnAtSP(step *unwind.Step, f *frame) error {
	step.Keep(target.SetOf(target.RBP))
	step.Frame.CFA = f.sp + wordSize
	return step.Return(f.sp)
}
