package guess

import (
	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// nativeLayout gives the frame that native code expects when it is jumped to at pc.
// Where its call frame information is not of the plain kind, its instructions serve instead.
func nativeLayout(space *object.Space, pc target.Addr) (machine.Layout, bool) {
	arch, module := space.Arch, space.ModuleOfCode(pc)
	if module == nil {
		return machine.Layout{}, false
	}
	entry, err := module.FrameEntry(pc)
	if err != nil || entry.Signal {
		return machine.Layout{}, false
	}
	row, err := entry.Row(uint64(pc - module.Bias))
	base := target.Reg(row.CFA.Reg)
	if err != nil || row.CFA.Kind != dwarfcfi.InRegister || row.CFA.Reg >= uint16(arch.PC) {
		return machine.Layout{}, false
	}
	layout := machine.Layout{Base: base, Offset: row.CFA.Offset, Unchanged: arch.Preserved}
	if arch.HasLR {
		layout.ReturnIn = target.SetOf(arch.LR)
	}
	for _, saved := range row.Registers {
		reg, tracked := arch.FromDWARF(saved.Reg)
		if !tracked || saved.Rule.Kind == dwarfcfi.SameValue {
			continue
		}
		if layout.Unchanged &^= target.SetOf(reg); saved.Reg == row.ReturnColumn {
			reg, layout.ReturnIn = arch.PC, 0
		}
		if saved.Rule.Kind == dwarfcfi.AtOffset {
			layout.Saved = append(layout.Saved, machine.Slot{Reg: reg, Offset: saved.Rule.Offset})
		}
	}
	return layout, true
}
