package jit

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A frame is one of generated code.
type frame struct {
	piece
	code        *Code
	pc          addr // its LookupPC
	interrupted bool
	// callee is the frame of the trace that a stub has called, or nil.
	callee *frame
	// callerSP is zero if the caller was not found.
	callerSP addr
}

// Calls implements unwind.Activation. The Python calls stand at the evaluation loop, as they do without the JIT.
func (f *frame) Calls(*unwind.Frame) []unwind.Call {
	return unwind.InternalCall(f.code.runtime, string(f.kind))
}

// Code implements unwind.CodeFinder.
func (f *frame) Code() unwind.Code {
	return unwind.Code{Start: f.start, End: f.end, Shared: string(f.kind)}
}

// CallsAt implements unwind.AddressNamer.
func (c *Code) CallsAt(at *unwind.Frame) []unwind.Call {
	return unwind.InternalCall(c.runtime, string(c.pieceAt(at.LookupPC()).kind))
}

// Unwind implements unwind.Unwinder.
func (c *Code) Unwind(step *unwind.Step) (unwind.Activation, error) {
	pc := step.Frame.LookupPC()
	f := &frame{piece: c.pieceAt(pc), code: c, pc: pc, interrupted: step.Frame.Interrupted}
	if f.unread != nil {
		return nil, fmt.Errorf("the generated code at %v may be a trace of Python's: %w", step.Frame.PC, f.unread)
	}
	if inner, ok := step.Inner.(*frame); ok && f.kind == stubKind && inner.kind == traceKind && !f.interrupted {
		f.callee = inner
	}
	step.Frame.Start = f.start
	var ret *machine.SimState
	// A path may read any object on its way, and needs none of them.
	_ = step.Mem.Probe(func() { ret = machine.First(step.Arch, step.Mem, step.Frame.Regs, machine.Returns) })
	if ret == nil {
		return f, fmt.Errorf("no way to a return was found in Python's generated code at %v", step.Frame.PC)
	}
	step.Notef("the code, run on from here, comes to a return")
	step.SetFrom(&ret.Regs, c.preservedBy(f.kind))
	if err := step.Return(ret.SP()); err != nil {
		return f, err
	}
	if to := ret.Target; !c.isCallerOf(f.kind, to) {
		return f, fmt.Errorf("the code that Python generated at %v would return to %v, which cannot have called it (corrupt stack?)", step.Frame.PC, to)
	}
	f.callerSP = ret.SP() + target.WordSize
	return f, nil
}

func (c *Code) preservedBy(k kind) target.RegSet {
	if k == traceKind {
		return c.convention.preserved
	}
	return c.space.Arch.CalleeSaved()
}

// isCallerOf reports whether a kind of code can have a return address.
func (c *Code) isCallerOf(k kind, ret addr) bool {
	if _, follows := unwind.FollowsCall(c.space, ret); !follows {
		return false
	} else if k == traceKind && c.convention.hasStub {
		return c.pieceAt(ret-1).kind == stubKind
	}
	return c.module.HasCode(ret - 1)
}
