package engine

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Resolve names a stack of which only the addresses are left, with a frame for each.
// They are return addresses, but for one that follows a signal trampoline.
func (e *Engine) Resolve(pcs []target.Addr) report.Stack {
	type place struct {
		pc          target.Addr
		interrupted bool
	}
	seen := map[place]*report.Frame{}
	stack := report.Stack{Frames: make([]*report.Frame, len(pcs))}
	for i, pc := range pcs {
		at := place{pc, i > 0 && stack.Frames[i-1].Signal}
		if seen[at] == nil {
			seen[at] = e.frameAt(at.pc, at.interrupted)
		}
		stack.Frames[i] = seen[at]
	}
	nameByModule(unnamedFrames([]report.Stack{stack}))
	return stack
}

func (e *Engine) frameAt(pc target.Addr, interrupted bool) *report.Frame {
	code := machine.For(e.Space.Arch, e.Space.Mem)
	// No call precedes the address that ends a fiber.
	frame := &unwind.Frame{PC: pc, Interrupted: interrupted || code.IsFiberBase(pc)}
	frame.Regs.Set(e.Space.Arch.PC, pc)
	lookup := frame.LookupPC()
	found := &report.Frame{PC: pc, LookupPC: lookup, Module: e.Space.Module(lookup)}
	if _, found.Signal = code.SignalContext(pc); found.Signal {
		return found
	}
	isNative := e.Space.ModuleOfCode(lookup) != nil
	if namer, ok := e.Walker.Owner(lookup).(unwind.AddressNamer); ok {
		found.Calls = e.describedCalls(namer.CallsAt(frame), lookup)
	} else if !isNative && (e.givenName(lookup) != nil || e.Space.IsCode(lookup)) {
		found.Calls = withNames(unwind.Generated, e.namesAt(lookup))
	}
	return found
}

// describedCalls lets the program's name for the code stand in for one that its
// descriptor would have read from the stack.
func (e *Engine) describedCalls(calls []unwind.Call, pc target.Addr) []unwind.Call {
	if given := e.givenName(pc); given != nil && len(calls) == 1 && calls[0].Function == "" && !calls[0].Internal {
		return withNames(unwind.Call{Runtime: calls[0].Runtime, Kind: calls[0].Kind}, given)
	}
	return e.completed(calls, pc)
}
