package registered

import (
	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Recipe implements unwind.RecipeSource.
func (c *Code) Recipe(frame *unwind.Frame) (unwind.Recipe, target.Addr) {
	found := c.rule(frame.LookupPC())
	if found == nil || found.err != nil {
		return unwind.Recipe{}, 0
	}
	return found.Recipe(c.space.Arch, frame.LookupPC())
}

// Stretches implements unwind.RecipeSource.
func (c *Code) Stretches(yield func(unwind.Stretch) bool) {
	for entry := range c.entries {
		if !yield(unwind.CFIStretch(c.space.Arch, entry, 0)) {
			return
		}
	}
}

// entries yields all registered call frame information, in the order in which rule prefers it.
func (c *Code) entries(yield func(dwarfcfi.Entry) bool) {
	for listed := range c.gdbList.objects.all {
		if listed == nil || listed.open() == nil {
			continue
		}
		for entry := range listed.open().FrameEntries {
			if listed.covers(target.Addr(entry.Start)) && !yield(entry) {
				return
			}
		}
	}
	for registration := range c.libgcc.records.all {
		for _, entry := range registration.Entries() {
			if !yield(entry.Value) {
				return
			}
		}
	}
}
