package object

import (
	"debug/elf"
	"errors"
	"math"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/target"
)

// frameTables holds a module's call frame information, each table opened when
// a look-up first gets as far as it.
type frameTables [2]struct {
	opened bool
	table  *dwarfcfi.Table
}

// FrameEntry finds the call frame information for pc. The entry's addresses
// lack the module's Bias.
func (m *Module) FrameEntry(pc target.Addr) (dwarfcfi.Entry, error) {
	failure := dwarfcfi.ErrNoEntry
	for i, open := range [...]func() dwarfcfi.Section{m.ehFrame, m.debugFrame} {
		slot := &m.frames[i]
		if !slot.opened {
			slot.opened = true
			if section := open(); section.Data != nil {
				section.Machine = m.header.machine
				slot.table = dwarfcfi.NewTable(section)
			}
		}
		if slot.table == nil {
			continue
		}
		entry, err := slot.table.Find(uint64(pc - m.Bias))
		if err == nil {
			return entry, nil
		}
		if !errors.Is(err, dwarfcfi.ErrNoEntry) {
			failure = err
		}
	}
	return dwarfcfi.Entry{}, failure
}

// ehFrame goes by the program header where it can, as that also works for a
// module that exists only in the process.
func (m *Module) ehFrame() dwarfcfi.Section {
	section := dwarfcfi.Section{Format: dwarfcfi.EHFrame}
	if index := m.header.find(elf.PT_GNU_EH_FRAME); index != nil {
		section.Index, section.IndexAddr = m.loaded(index.Vaddr, index.Filesz), index.Vaddr
	}
	if data, addr := m.Section(".eh_frame"); data != nil {
		section.Data, section.Addr = data, uint64(addr-m.Bias)
	} else if addr, err := dwarfcfi.FrameSectionAddr(section.Index, section.IndexAddr); err == nil {
		section.Data, section.Addr = m.loaded(addr, math.MaxInt), addr
	}
	return section
}

func (m *Module) debugFrame() dwarfcfi.Section {
	data, _ := m.Section(".debug_frame")
	return dwarfcfi.Section{Format: dwarfcfi.DebugFrame, Data: data}
}
