package unwind

import (
	"slices"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/target"
)

// IsComplete reports whether the rule says where the caller is, or that there is none.
func (r *Rule) IsComplete(arch *target.Arch) bool {
	i := slices.IndexFunc(r.row.Registers, r.isReturn)
	if i >= 0 && r.row.Registers[i].Rule.Kind == dwarfcfi.Undefined {
		return true
	}
	return r.row.CFA.Kind != dwarfcfi.Undefined && (i >= 0 || arch.HasLR)
}
