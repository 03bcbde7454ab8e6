package registered

import (
	"errors"
	"fmt"
	"sync"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// stackMaps unwinds a module's functions that have a stack map but no FDE.
type stackMaps struct {
	space  *object.Space
	module *object.Module
	info   unwind.Info
	// sites is by return address. It is read from the process, and not before
	// the module's code runs, since the loader fills in the functions' addresses.
	sites func() map[target.Addr]mappedFunction
}

// DetectStackMaps returns a runtime if the module has .llvm_stackmaps, or else nil.
func DetectStackMaps(space *object.Space, module *object.Module) unwind.Runtime {
	stored, addr := module.Section(".llvm_stackmaps")
	if len(stored) == 0 {
		return nil
	}
	s := &stackMaps{space: space, module: module}
	s.info = unwind.Info{Name: "stackmaps", Version: fmt.Sprint(stored[0]), Module: module.Path}
	if stored[0] != stackMapVersion {
		s.info.Unsupported = fmt.Sprintf("only version %d of .llvm_stackmaps is read", stackMapVersion)
	}
	s.sites = sync.OnceValue(func() map[target.Addr]mappedFunction {
		loaded, _ := space.Mem.Bytes(addr, len(stored))
		return parseStackMaps(loaded)
	})
	return s
}

func (s *stackMaps) Info() unwind.Info { return s.info }

func (s *stackMaps) Owns(pc target.Addr) bool {
	if !s.module.Contains(pc) {
		return false
	}
	if _, mapped := s.sites()[pc+1]; !mapped {
		return false
	}
	_, err := s.module.FrameEntry(pc)
	return errors.Is(err, dwarfcfi.ErrNoEntry)
}

// Unwind gives no Activation, so that the frame keeps its native name.
func (s *stackMaps) Unwind(step *unwind.Step) (unwind.Activation, error) { return nil, s.unwind(step) }

func (s *stackMaps) unwind(step *unwind.Step) error {
	frame, arch := step.Frame, step.Arch
	if frame.Interrupted {
		return unwind.ErrDeclined // the size holds only during a call
	}
	function := s.sites()[frame.PC]
	layout := s.layout(function, frame)
	slot, ok := returnSlot(arch, layout)
	if !ok {
		return fmt.Errorf("neither the stack map for %v nor the code shows where the return address is", frame.PC)
	}
	base, err := step.Need(layout.Base)
	if err != nil {
		return err
	}
	frame.CFA, frame.Start = base.Add(layout.Offset), function.start
	if step.Tracing() {
		step.Notef("stack map of the function at %v: CFA = %s%+d", function.start, arch.Names[layout.Base], layout.Offset)
	}
	ret, err := step.Mem.Word(frame.CFA.Add(slot))
	if err != nil {
		return err
	}
	if _, ok := unwind.FollowsCall(s.space, unwind.StripSignature(s.space, ret)); !ok {
		return fmt.Errorf("the stack map for %v leads to %v, which follows no call", frame.PC, ret)
	}
	step.Keep(layout.Unchanged)
	for _, slot := range layout.Saved {
		step.Restore(slot.Reg, frame.CFA.Add(slot.Offset))
	}
	step.Set(arch.SP, frame.CFA)
	return step.Load(arch.PC, frame.CFA.Add(slot))
}

// returnSlot returns the offset of the return address from the CFA. A function
// that gets it in a register may store it anywhere in its frame.
func returnSlot(arch *target.Arch, layout machine.Layout) (int64, bool) {
	if slot, saved := layout.SlotOf(arch.PC); saved {
		return slot, true
	}
	return -target.WordSize, !arch.HasLR
}

// layout adds to a function's size what only its instructions tell: where it
// saved registers, and whether it pushed arguments for this call.
func (s *stackMaps) layout(function mappedFunction, frame *unwind.Frame) machine.Layout {
	arch := s.space.Arch
	layout, followed := machine.For(arch, s.space.Mem).Layout(frame.PC, false, function.start, frame.PC)
	size := function.frameSize
	if !arch.HasLR && size != dynamicSize {
		size += target.WordSize // the call has pushed the return address
	}
	if layout.Base == arch.SP && uint64(layout.Offset) < size {
		followed = false // the map is the compiler's own word
	}
	switch {
	case followed && frame.Regs.Known().Has(layout.Base):
		return layout
	case size == dynamicSize:
		const linkSize = 2 * target.WordSize // the return address and the caller's frame pointer
		return machine.Layout{Base: arch.FP, Offset: linkSize, Saved: []machine.Slot{{Reg: arch.FP, Offset: -linkSize}}}
	case !followed:
		layout = machine.Layout{}
	}
	layout.Base, layout.Offset = arch.SP, int64(size)
	return layout
}
