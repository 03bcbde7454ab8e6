package guess

import (
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/guess/internal/flow"
)

// maxInterpreterFrame bounds the frame of an interpreter that generated code shares.
const maxInterpreterFrame = limits.InterpreterFrame

// byInterpreter finds the caller of code that is one of a threaded interpreter's handlers, as PHP's is.
//
// Handlers jump to each other through a pointer in a register of their own, and so all
// have the frame that the interpreter had at its first such jump. The interpreter is the
// function that jumps through the same register, and whose return address that frame holds.
func (p *prover) byInterpreter(frame *unwind.Frame) (caller, bool) {
	site := siteOf(frame)
	next := p.handlers.Get(p.mem, site, func() *flow.Dispatch { return p.code.DispatchAfter(site) })
	if next == nil || next.Through == nil {
		return caller{}, false
	}
	depth, fixed := next.Depth()
	regs, sp := frame.Regs, frame.SP.Add(-depth)
	if !fixed || sp < frame.SP {
		return caller{}, false
	}
	regs.Set(p.arch.SP, sp)
	for slot := sp + target.WordSize; slot < sp+maxInterpreterFrame; slot += target.WordSize {
		ret, err := p.mem.Word(slot)
		if err != nil {
			break
		}
		if !p.isReturnAddress(ret) {
			continue
		}
		for _, callee := range p.calleesOf(ret) {
			first := p.dispatchOf(callee)
			if first == nil || first.Through == nil || *first.Through != *next.Through {
				continue
			}
			if found, err := p.evaluate(first.Exit(p.arch.SP), &regs); err == nil && found.Slot == slot {
				found.evidence, found.entry = "it dispatches like, and so shares the frame of, the interpreter", callee
				return found, true
			}
		}
	}
	return caller{}, false
}

// dispatchOf returns nil unless callee is a native function that jumps to unknown code.
func (p *prover) dispatchOf(callee target.Addr) *flow.Dispatch {
	if p.space.ModuleOfCode(callee) == nil {
		return nil
	}
	return p.dispatches.Get(p.mem, callee, func() *flow.Dispatch { return p.code.DispatchOf(callee) })
}
