package unwind

import (
	"slices"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// Some call frame information for arm64 is wrong. Before version 15, clang
// describes only a function's body, and not its prologue or epilogues. glibc's
// lazy resolver leaves out of its frame what the PLT has pushed.

// HasWrongCFI reports whether a module's call frame information is wrong for a frame that stops at pc.
func HasWrongCFI(space *object.Space, module *object.Module, pc target.Addr) bool {
	entry, err := module.FrameEntry(pc)
	return err == nil && (correction(space, module, entry, &Frame{PC: pc, Interrupted: true}) != nil ||
		followsVectors(space.Arch, entry, uint64(pc-module.Bias)))
}

// correction returns what the instructions say of a frame, if that contradicts entry.
func correction(space *object.Space, module *object.Module, entry dwarfcfi.Entry, frame *Frame) *codeRule {
	arch := space.Arch
	if !arch.HasLR || entry.Signal {
		return nil
	}
	row, err := entry.Row(uint64(frame.LookupPC() - module.Bias))
	if err != nil || row.CFA.Kind != dwarfcfi.InRegister {
		return nil
	}
	isEmpty := func(row dwarfcfi.Row) bool {
		return target.Reg(row.CFA.Reg) == arch.SP && row.CFA.Offset == 0 && len(row.Registers) == 0
	}
	returnIsAbove := slices.ContainsFunc(row.Registers, func(r dwarfcfi.RegisterRule) bool {
		return r.Reg == row.ReturnColumn && r.Rule.Kind == dwarfcfi.AtOffset && r.Rule.Offset >= 0 && target.Reg(row.CFA.Reg) == arch.SP
	})
	start := target.Addr(entry.Start) + module.Bias
	from := start
	if returnIsAbove {
		from = 0
	} else if !frame.Interrupted {
		return nil
	} else if first, err := entry.Row(entry.Start); err != nil || !isEmpty(first) {
		return nil // no call leads to its start
	}
	layout, ok := machine.For(arch, space.Mem).Layout(frame.PC, frame.Interrupted, from, target.Addr(entry.End)+module.Bias)
	switch base := target.Reg(row.CFA.Reg); {
	case !ok:
	case base == layout.Base && row.CFA.Offset != layout.Offset,
		base == arch.FP && layout.Unchanged.Has(arch.FP),
		layout.Base == arch.FP && isEmpty(row):
		return &codeRule{Layout: layout, space: space, start: start}
	}
	return nil
}
