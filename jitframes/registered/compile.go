package registered

import (
	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Compile implements compiled.Source.
func (c *Code) Compile(frame *unwind.Frame) (compiled.Rule, target.Addr) {
	found := c.rule(frame.LookupPC())
	if found == nil || found.err != nil {
		return compiled.Rule{}, 0
	}
	return compiled.FromCFI(c.space.Arch, &found.Rule, frame.LookupPC()), found.Start
}

// CodeRanges implements compiled.Source.
func (c *Code) CodeRanges(yield func(compiled.CodeRange) bool) {
	for entry := range c.entries {
		if !yield(compiled.CFIRange(c.space.Arch, entry, 0)) {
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
