package unwind

import (
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A codeRule is a layout that was read from the instructions around a pc. So it is
// right in prologues, in epilogues and where there is no frame pointer.
type codeRule struct {
	machine.Layout
	space *object.Space
	start target.Addr
	// checked is the last return address that passed, which spares a recursion the check.
	checked target.Addr
}

func findCodeRule(space *object.Space, frame *Frame) (*codeRule, bool) {
	function := functionAt(space, frame.LookupPC())
	start, end := function.Addr, function.Addr+target.Addr(function.Size)
	layout, ok := machine.For(space.Arch, space.Mem).Layout(frame.PC, frame.Interrupted, start, end)
	return &codeRule{Layout: layout, space: space, start: start}, ok
}

// functionAt returns the function that is running at pc, or the zero Symbol.
func functionAt(space *object.Space, pc target.Addr) object.Symbol {
	module := space.Module(pc)
	if module == nil {
		return object.Symbol{}
	}
	symbol, ok := module.Symbol(pc)
	// A function's cold part is jumped to with the frame already built.
	if name, _, isCold := strings.Cut(symbol.Name, ".cold"); isCold {
		symbol, ok = module.Lookup(name)
	}
	// A label without a size may be anywhere in a function.
	if !ok || symbol.Size == 0 {
		return object.Symbol{}
	}
	return symbol
}

func (r *codeRule) apply(step *Step) error {
	frame, arch := step.Frame, step.Arch
	frame.Start = r.start
	base, err := step.Need(r.Base)
	if err != nil {
		return err
	}
	cfa := base.Add(r.Offset)
	if cfa < frame.SP || r.Size != 0 && cfa != frame.SP.Add(r.Size) {
		return fmt.Errorf("the code at %v has no unwind information, and %s does not point at its frame", frame.PC, arch.Names[r.Base])
	}
	frame.CFA, frame.Via = cfa, ViaCode
	if r.Base == arch.FP {
		frame.Via = ViaFramePointer
	}
	if step.Tracing() {
		step.Notef("no call frame information; by the instructions, CFA = %s%+d", arch.Names[r.Base], r.Offset)
	}
	step.Set(arch.SP, cfa)
	step.Keep(r.Unchanged)
	if err := step.loadSlots(cfa, r.Saved); err != nil {
		return err
	}
	for reg := range (r.ReturnIn & frame.Regs.Known()).All() {
		ret, _ := frame.Regs.Get(reg)
		step.Set(arch.PC, ret)
	}
	ret, _ := step.caller.Get(arch.PC)
	ret = StripSignature(r.space, ret)
	if ret == 0 || ret != r.checked && !IsReturnAddress(r.space, ret) {
		return fmt.Errorf("the code at %v has no unwind information, and its return address %v follows no call", frame.PC, ret)
	}
	r.checked = ret
	return nil
}

func (r *codeRule) native() nativeRule {
	return nativeRule{r.apply, PlainRule{Layout: &r.Layout, Start: r.start}}
}
