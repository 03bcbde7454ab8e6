package object

import (
	"math"

	"github.com/jitbt/jitbt/dwarfcfi"
)

// FrameEntries yields all sound call frame information, whose addresses lack the module's Bias.
func (m *Module) FrameEntries(yield func(dwarfcfi.Entry) bool) { m.contents().FrameEntries(yield) }

// FrameEntries yields all sound call frame information, in the order in which FrameEntry prefers it.
func (f *File) FrameEntries(yield func(dwarfcfi.Entry) bool) {
	_, _ = f.FrameEntry(math.MaxUint64) // a look-up that fails opens every table
	for _, slot := range f.frames {
		if slot.table == nil {
			continue
		}
		for entry, err := range slot.table.Entries() {
			if err == nil && entry.Start < entry.End && !yield(entry) {
				return
			}
		}
	}
}
