package hotspot

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxPushed is room for the 14 argument registers, which a JNI wrapper saves while it waits for a lock.
const maxPushed = 32 * wordSize

func (r *runtime) Unwind(step *unwind.Step) (unwind.Activation, error) {
	at := step.Frame
	f, err := r.frameAt(at.LookupPC(), at.PC)
	if err != nil {
		return f, err
	}
	f.sp, at.Start = at.SP, f.blob.code.Start
	f.fp, f.knowsFP = at.Regs.Get(step.Arch.FP)
	f.savedFP = f.fp
	if inner, ok := step.Inner.(*frame); ok && inner.kind == stubFrame && inner.blob != nil && !inner.interrupted && inner.sp+inner.blob.frameSize == f.sp {
		f.callee = inner
	}
	if step.Tracing() {
		step.Notef("in the blob %q at %v", f.blob.name, f.blob.addr)
	}
	if err = r.unwindFrame(step, f); errors.Is(err, unwind.ErrDeclined) {
		err = r.unwindComplete(step, f)
	}
	if err == nil {
		return f, r.followUnpacking(step, f)
	}
	// gdb drops a frame that it cannot tell from its callee, and all interpreted frames have one start.
	at.Start = at.PC
	return f, err
}

// unwindFrame declines a frame that is complete and of the usual shape for its kind.
func (r *runtime) unwindFrame(step *unwind.Step, f *frame) error {
	switch {
	case f.kind == interpretedFrame:
		return r.stopInInterpreter(step, f)
	case f.kind == compiledFrame:
		return r.stopInCompiled(step, f)
	case f.kind == barrierFrame:
		return r.unwindBarrier(step, f)
	case f.blob.name == upcallName:
		return r.unwindUpcall(step, f)
	case f.kind == wrapperFrame && f.interrupted && r.aboutToYield(f):
		return r.unwindStubByFP(step, f)
	case !f.interrupted && (f.kind == callStubFrame || f.blob.frameSize != 0):
		return unwind.ErrDeclined
	}
	return r.stopInStub(step, f)
}

// unwindComplete steps over a frame that is fully built.
func (r *runtime) unwindComplete(step *unwind.Step, f *frame) error {
	switch {
	case f.kind == interpretedFrame:
		return r.unwindInterpreted(step, f)
	case f.kind == callStubFrame:
		for _, save := range r.conv.callStubSaves {
			step.Restore(save.Reg, f.fp.Add(save.Offset))
		}
		return unwindByFP(step, f)
	case f.blob.frameSize < recordSize:
		return fmt.Errorf("the JVM's %q at %v has no known size of frame", f.blob.name, f.pc)
	}
	if r.restorePC(f); step.Tracing() {
		if step.Notef("the blob gives a frame of %d bytes", uint64(f.blob.frameSize)); f.deoptimised {
			step.Notef("deoptimised: it was at %v, and will go on in the interpreter", f.pc)
		}
	}
	// Code that moves sp for a call to C has made fp point to its record.
	record := f.sp + f.blob.frameSize - recordSize
	pushedArguments := f.kind == wrapperFrame && f.fp > record && f.fp-record <= maxPushed
	alignedSP := f.kind == stubFrame && f.fp == record+wordSize
	if pushedArguments || alignedSP {
		record = f.fp
	}
	if pushedArguments {
		f.sp = record + recordSize - f.blob.frameSize
	}
	return unwindByRecord(step, record)
}

func unwindByRecord(step *unwind.Step, record addr) error {
	step.Frame.CFA = record + recordSize
	if err := step.Load(step.Arch.FP, record); err != nil {
		return err
	}
	return step.Return(record + returnSlot)
}

func (f *frame) hasFP() bool { return f.fp >= f.sp && f.fp%wordSize == 0 }

func unwindByFP(step *unwind.Step, f *frame) error {
	if !f.hasFP() {
		return step.BadFP("Java", f.fp)
	}
	return unwindByRecord(step, f.fp)
}

func (r *runtime) unwindInterpreted(step *unwind.Step, f *frame) error {
	if f.hasFP() {
		if err := r.readInterpreted(f); err != nil {
			return err
		}
	}
	if err := unwindByFP(step, f); err != nil {
		return err
	}
	return step.Load(step.Arch.SP, f.fp.Add(r.conv.senderSPSlot))
}

// unwindStubByFP steps over code that starts by saving fp and setting it, and has not undone that.
func (r *runtime) unwindStubByFP(step *unwind.Step, f *frame) error {
	switch f.pc - f.blob.code.Start {
	case 0:
		return unwindFrameless(step, f)
	case r.conv.pushSize:
		return unwindByRecord(step, f.sp)
	}
	return unwindByFP(step, f)
}

func unwindFrameless(step *unwind.Step, f *frame) error {
	step.Keep(target.SetOf(step.Arch.FP))
	step.Frame.CFA = f.sp + wordSize
	return step.Return(f.sp)
}

// unwindUpcall is for the stub through which C calls Java. It has a frame pointer,
// and saves the call stub's registers at offsets from sp that only its code tells.
func (r *runtime) unwindUpcall(step *unwind.Step, f *frame) error {
	if _, err := r.mem.Bytes(f.pc, 1); err != nil {
		return err
	}
	if f.interrupted && r.code.Decode(f.pc, nil).Control == isa.Return {
		step.Keep(step.Arch.Preserved)
		return unwindFrameless(step, f)
	}
	for _, save := range r.conv.callStubSaves {
		if offset, next := r.findAccess(f.blob.code, storeOf(save.Reg, step.Arch.SP)); f.pc < next {
			step.Keep(target.SetOf(save.Reg))
		} else if next != 0 {
			step.Restore(save.Reg, f.sp.Add(offset))
		}
	}
	return r.unwindStubByFP(step, f)
}
