package guess

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// guessLinked is guess for a machine with a link register. Its stack is never
// searched: a return address may lie anywhere in a frame, or in none, so to find
// one says nothing of the caller's sp.
func (s *solver) guessLinked(frame *unwind.Frame, code machine.Linking) (trial, error) {
	var layout *machine.Layout
	if !frame.Interrupted {
		layout = s.layout(frame)
	} else if found, ok := code.LayoutAtStop(&frame.Regs); ok {
		layout = &found
	}
	if layout == nil {
		return trial{}, errors.New("its instructions do not show where its return address is")
	}
	found, err := s.linkedCaller(frame, layout)
	if err != nil {
		return trial{}, err
	}
	passed, err := s.walk(frame, found, found.fp)
	if err != nil {
		return trial{}, fmt.Errorf("the walk from the return address %v fails: %w", found.pc, err)
	}
	_, err = s.walk(frame, found, 0)
	passed.needsFP = err != nil
	return passed, nil
}

func (s *solver) linkedCaller(frame *unwind.Frame, layout *machine.Layout) (caller, error) {
	base, known := frame.Regs.Get(layout.Base)
	cfa := base.Add(layout.Offset)
	if !known || cfa < frame.SP || cfa%target.StackAlignment != 0 {
		return caller{}, fmt.Errorf("%s does not lead to its frame", s.arch.Names[layout.Base])
	}
	found := caller{cfa: cfa, sp: cfa, fp: s.callerFP(frame, layout, cfa), evidence: "the instructions around the pc"}
	if layout.Base == s.arch.FP {
		found.evidence = "the frame pointer, which its instructions make its own"
	}
	for reg := range layout.ReturnIn.All() {
		found.pc, _ = frame.Regs.Get(reg)
	}
	if slot, saved := layout.SlotOf(s.arch.PC); saved {
		found.slot = cfa.Add(slot)
		found.pc, _ = s.mem.Word(found.slot) // zero follows no call
	}
	if found.pc = unwind.StripSignature(s.walker.Space, found.pc); !unwind.IsReturnAddress(s.walker.Space, found.pc) {
		return caller{}, fmt.Errorf("its return address %v follows no call", found.pc)
	}
	return found, nil
}
