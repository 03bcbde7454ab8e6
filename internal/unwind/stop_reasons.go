package unwind

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A stack is called corrupt only where nothing that jitbt lacks explains what it has found.

// BadFP says why a runtime's frame, which should hang on the frame pointer, has one that cannot be right.
func (s *Step) BadFP(language string, fp target.Addr) error {
	if !s.Frame.Regs.Known().Has(s.Arch.FP) {
		return s.lacking(s.Arch.FP)
	}
	why := "corrupt stack?"
	if s.Frame.Interrupted {
		why = "it may be in other use at this instruction"
	}
	return fmt.Errorf("the %s frame at %v has no frame pointer: %s is %v (%s)", language, s.Frame.PC, s.Arch.Names[s.Arch.FP], fp, why)
}

// whyNotCode explains a return address that is in no known code.
func whyNotCode(space *object.Space, ret target.Addr) error {
	mapping, _ := space.Mapping(ret - 1)
	switch {
	case space.Err() != nil:
		return fmt.Errorf("the return address %v cannot be checked: %w", ret, space.Err())
	case mapping.Path != "" && space.Module(ret-1) == nil:
		return fmt.Errorf("the return address %v lies in %s, which is not known to hold code", ret, mapping.Path)
	}
	return fmt.Errorf("the return address %v is not code (corrupt stack?)", ret)
}
