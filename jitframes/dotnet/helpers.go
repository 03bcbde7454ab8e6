package dotnet

import (
	"bytes"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/clr"
)

// Some of the runtime's assembly routines are not entered by a call, or their call frame information
// misleads. The library is stripped, so they are known by their instructions.

type helperKind uint8

const (
	noHelper helperKind = iota
	// hijack is OnHijackTripThread. To stop a thread for a collection, the runtime puts its address in
	// the place of a return address, which it keeps in its record of the thread.
	hijack
	// beforeHijack is the byte before that, at which such a return address is looked up.
	beforeHijack
	// faultHandler is CallSignalHandlerWrapper. The handler of a fault leaves the signal stack, and
	// goes on under a made-up frame of this routine, which has the fault's pc and rbp, and its sp in rbx.
	faultHandler
	// handWritten routines pop what a stub has pushed, or have several exits. Their tables hold only at calls.
	handWritten
)

type helper struct {
	kind  helperKind
	start addr
}

// hijackStart pushes a word for the return address, and then rbp, rbx and r15 to r12.
var hijackStart = []byte{0x50, 0x55, 0x53, 0x41, 0x57, 0x41, 0x56, 0x41, 0x55, 0x41, 0x54}

// chainLookupStart pops a token into rax. ownOrder pops r12 to r15, rbx and rbp, in an order that no compiler has.
var (
	chainLookupStart = []byte{0x48, 0xc7, 0xc0, 0x01, 0x00, 0x00, 0x00, 0x4c, 0x21, 0xd8, 0x58}
	ownOrder         = []byte{0x41, 0x5c, 0x41, 0x5d, 0x41, 0x5e, 0x41, 0x5f, 0x5b, 0x5d}
)

// The fault handler is push rbp, a call, pop rbp and ret.
var faultStart, faultEnd = []byte{0x55, 0xe8}, []byte{0x5d, 0xc3}

const faultSize = 8

func isFaultHandler(code []byte) bool {
	return len(code) == faultSize && bytes.HasPrefix(code, faultStart) && bytes.HasSuffix(code, faultEnd)
}

// switchCalls implements unwind.Detector.SwitchCalls. After an overflow, the fault handler's callee is on another stack.
func switchCalls(file *object.File) (returns []addr) {
	if _, isRuntime := file.Lookup(clr.TableSymbol); !isRuntime || file.Machine() != target.AMD64.Machine {
		return nil
	}
	for text, at := file.Section(".text"); ; text, at = text[1:], at+1 {
		skip := bytes.Index(text, faultStart)
		if skip < 0 {
			return returns
		}
		if text, at = text[skip:], at+addr(skip); isFaultHandler(text[:min(len(text), faultSize)]) {
			if entry, err := file.FrameEntry(uint64(at)); err == nil && addr(entry.Start) == at {
				returns = append(returns, at+faultSize-addr(len(faultEnd)))
			}
		}
	}
}

func (r *runtime) helperAt(pc addr) helper {
	found, known := r.helpers[pc]
	if known {
		return found
	}
	fault := r.mem.Probe(func() {
		found = r.routineAt(pc)
		if next := r.routineAt(pc + 1); next == (helper{hijack, pc + 1}) {
			found = helper{beforeHijack, next.start}
		}
	})
	if r.mem.NoteFault(fault); fault == nil {
		r.helpers[pc] = found
	}
	return found
}

func (r *runtime) routineAt(pc addr) helper {
	const longest = 256
	entry, err := r.module.FrameEntry(pc)
	if err != nil || entry.End-entry.Start > longest {
		return helper{}
	}
	start := addr(entry.Start) + r.module.Bias
	switch code := r.ownCode(start, entry.End-entry.Start); {
	case bytes.HasPrefix(code, hijackStart):
		return helper{hijack, start}
	case isFaultHandler(code):
		return helper{faultHandler, start}
	case bytes.HasPrefix(code, chainLookupStart), bytes.Contains(code, ownOrder):
		return helper{handWritten, start}
	}
	return helper{}
}

// ownCode prefers the file, which has no breakpoints in it.
func (r *runtime) ownCode(start addr, size uint64) []byte {
	if text, at := r.module.Section(".text"); start >= at && uint64(start-at)+size <= uint64(len(text)) {
		return text[start-at:][:size]
	}
	code, _ := r.mem.Bytes(start, int(size))
	return code
}

func (r *runtime) isHijack(ret addr) bool {
	return r.module.Contains(ret) && r.helperAt(ret) == helper{hijack, ret}
}

// An internalFrame is the activation of one of the runtime's own routines.
type internalFrame string

func (kind internalFrame) Calls(*unwind.Frame) []unwind.Call {
	return unwind.InternalCall(runtimeName, string(kind))
}

const hijackFrame, faultFrame internalFrame = "hijacked return", "fault handler"

func (r *runtime) unwindHelper(step *unwind.Step) (unwind.Activation, error) {
	frame := step.Frame
	found := r.helperAt(frame.LookupPC())
	frame.Start = found.start
	switch {
	case found.kind == faultHandler && !frame.Interrupted:
		return faultFrame, unwindFaultHandler(step)
	case found.kind == beforeHijack && !frame.Interrupted:
		// The hijacked method has made a tail call of native code, whose step has passed the slot.
		step.Keep(step.Arch.Preserved)
		return hijackFrame, r.returnFromHijacked(step, frame.SP-target.WordSize)
	case found.kind == handWritten && frame.Interrupted:
		return nil, r.unwindStub(step, r.mem)
	case found.kind == hijack:
		end := machine.First(step.Arch, r.mem, frame.Regs, machine.Returns)
		if end == nil {
			return hijackFrame, fmt.Errorf("the runtime's code at %v cannot be followed", frame.PC)
		}
		step.SetFrom(&end.Regs, step.Arch.Preserved)
		return hijackFrame, r.returnFromHijacked(step, end.SP())
	}
	return nil, unwind.ErrDeclined
}

func (r *runtime) returnFromHijacked(step *unwind.Step, slot addr) error {
	ret, err := r.clr().HijackedReturn(step.Thread, slot)
	if err != nil {
		return fmt.Errorf("the return address at %v has been hijacked for a collection: %w", slot, err)
	}
	step.Notef("the return address is hijacked, and comes from the runtime's record of the thread")
	step.Set(step.Arch.SP, slot+target.WordSize)
	step.Set(step.Arch.PC, ret)
	return nil
}

// unwindFaultHandler leaves the other registers unknown, since this frame has the signal handler's.
// After a stack overflow it lies on a stack of its own, so only rbx leads back.
func unwindFaultHandler(step *unwind.Step) error {
	frame := step.Frame
	sp, err := step.Need(target.RBX)
	if err != nil {
		return err
	}
	step.InterruptCaller()
	step.Set(step.Arch.SP, sp)
	step.Restore(step.Arch.FP, frame.SP)
	return step.Load(step.Arch.PC, frame.SP+target.WordSize)
}
