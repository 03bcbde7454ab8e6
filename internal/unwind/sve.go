package unwind

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// The size of an arm64 frame that holds SVE vectors depends on their length, which
// its rules read from the register VG. qemu's cores and sleeping threads do not give
// that register, and streaming mode changes it within a stack. But it has few
// possible values, so each is tried against the caller's frame.

// A vectorLength is VG: the 64-bit words in a vector. It is zero until it is found.
type vectorLength uint64

const (
	dwarfVG = 46
	opBregx = 0x92

	vectorStep, longestVector vectorLength = 2, 32
)

func readsVG(rule dwarfcfi.Rule) bool {
	return bytes.Contains(rule.Expression, []byte{opBregx, dwarfVG})
}

// needsVectorLength reports whether VG is needed for the CFA or a register that is tracked.
func (r *Rule) needsVectorLength(arch *target.Arch) bool {
	return arch == target.ARM64 && (readsVG(r.Row.CFA) || slices.ContainsFunc(r.Row.Registers, func(saved dwarfcfi.RegisterRule) bool {
		_, tracked := arch.FromDWARF(saved.Reg)
		return tracked && readsVG(saved.Rule)
	}))
}

// A fit says how well a vector length agrees with the stack.
type fit int

const (
	contradicted fit = iota
	possible
	// confirmed means that x29 points at the frame record that the caller's rule finds from sp.
	confirmed
)

func scalableRule(space *object.Space, rule *Rule) nativeRule {
	return nativeRule{apply: func(step *Step) error {
		length := &step.vectorLength
		var fits [confirmed + 1][]vectorLength
		if *length == 0 || tryVectorLength(space, rule, step, *length) != confirmed {
			for candidate := vectorStep; candidate <= longestVector; candidate += vectorStep {
				how := tryVectorLength(space, rule, step, candidate)
				fits[how] = append(fits[how], candidate)
			}
			switch {
			case len(fits[confirmed]) == 1:
				*length = fits[confirmed][0]
			case len(fits[confirmed]) == 0 && len(fits[possible]) == 1:
				*length = fits[possible][0]
			case !slices.Contains(fits[possible], *length):
				return fmt.Errorf("the frame at %v holds SVE vectors, and the stack does not show their length", step.Frame.PC)
			}
		}
		step.Notef("the frame holds SVE vectors; by the caller's frame, they have %d bits", 64**length)
		step.Frame.Via = ViaCFI
		return rule.Apply(step)
	}}
}

// tryVectorLength unwinds the step's frame and then its caller, and changes nothing.
func tryVectorLength(space *object.Space, rule *Rule, step *Step, length vectorLength) fit {
	try := func(rule *Rule, frame Frame) (caller Frame, err error) {
		err = rule.Apply(&Step{Frame: &frame, Arch: step.Arch, Mem: step.Mem, caller: &caller.Regs, vectorLength: length})
		caller.locate(step.Arch)
		caller.PC = StripSignature(space, caller.PC)
		return caller, err
	}
	caller, err := try(rule, *step.Frame)
	if err != nil || !IsReturnAddress(space, caller.PC) {
		return contradicted
	}
	module := space.ModuleOfCode(caller.LookupPC())
	if module == nil {
		return possible
	}
	entry, err := module.FrameEntry(caller.LookupPC())
	if err != nil || entry.Signal {
		return possible
	}
	next, err := NewRule(entry, caller.LookupPC(), module.Bias)
	if err != nil {
		return possible
	}
	outer, err := try(&next, caller)
	switch {
	case errors.Is(err, ErrOutermost):
		return possible
	case err != nil || !IsReturnAddress(space, outer.PC):
		return contradicted
	}
	if !rule.returnMovesWithLength() && next.findsRecord(&cfiMachine{Frame: &caller, Arch: step.Arch, Mem: step.Mem, vectorLength: length}, outer.SP) {
		return confirmed
	}
	return possible
}

// returnMovesWithLength reports whether a wrong length could lead to the return
// address of an older frame, from which all else would fit.
func (r *Rule) returnMovesWithLength() bool {
	return slices.ContainsFunc(r.Row.Registers, func(saved dwarfcfi.RegisterRule) bool {
		return r.isReturn(saved) && (readsVG(saved.Rule) || saved.Rule.Kind == dwarfcfi.AtOffset && readsVG(r.Row.CFA))
	})
}

// findsRecord reports whether the rule, going by sp, finds a frame record where x29 points.
func (r *Rule) findsRecord(machine *cfiMachine, cfa target.Addr) bool {
	arch := machine.Arch
	fp, known := machine.Frame.Regs.Get(arch.FP)
	if !known || r.Row.CFA.Kind == dwarfcfi.InRegister && target.Reg(r.Row.CFA.Reg) == arch.FP {
		return false
	}
	var hasFP, hasReturn bool
	for _, saved := range r.Row.Registers {
		_, at, _ := saved.Recover(machine, uint64(cfa))
		hasFP = hasFP || target.Reg(saved.Reg) == arch.FP && target.Addr(at) == fp
		hasReturn = hasReturn || r.isReturn(saved) && target.Addr(at) == fp+target.WordSize
	}
	return hasFP && hasReturn
}

// followsVectors reports whether pc comes after the function has taken its SVE vectors
// off the stack. gcc says so in a way that gdb does not follow.
func followsVectors(arch *target.Arch, entry dwarfcfi.Entry, pc uint64) bool {
	if arch != target.ARM64 {
		return false
	}
	hadVectors := false
	for row, err := range entry.Rows() {
		if err != nil || pc < row.End {
			return hadVectors && row.CFA.Kind == dwarfcfi.InRegister && target.Reg(row.CFA.Reg) == arch.SP
		}
		hadVectors = hadVectors || readsVG(row.CFA)
	}
	return false
}
