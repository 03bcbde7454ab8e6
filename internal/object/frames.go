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
	return m.contents().FrameEntry(uint64(pc - m.Bias))
}

// FrameEntry finds the call frame information for addr.
func (f *File) FrameEntry(addr uint64) (dwarfcfi.Entry, error) {
	failure := dwarfcfi.ErrNoEntry
	for i, open := range [...]func() dwarfcfi.Section{f.ehFrame, f.debugFrame} {
		slot := &f.frames[i]
		if !slot.opened {
			slot.opened = true
			if section := open(); section.Data != nil {
				section.Machine = elf.Machine(f.header.Machine)
				slot.table = dwarfcfi.NewTable(section)
			}
		}
		if slot.table == nil {
			continue
		}
		entry, err := slot.table.Find(addr)
		if err == nil {
			return entry, nil
		}
		if !errors.Is(err, dwarfcfi.ErrNoEntry) {
			failure = err
		}
	}
	return dwarfcfi.Entry{}, failure
}

// InEHFrame reports whether .eh_frame, as opposed to .debug_frame, describes pc.
func (m *Module) InEHFrame(pc target.Addr) bool { return m.contents().inEHFrame(uint64(pc - m.Bias)) }

func (f *File) inEHFrame(addr uint64) bool {
	if _, err := f.FrameEntry(addr); err != nil || f.frames[0].table == nil {
		return false
	}
	_, err := f.frames[0].table.Find(addr)
	return err == nil
}

// KnownInEHFrame is Module.InEHFrame for naming, which must not read the process. It is false where that would be needed.
func (f *File) KnownInEHFrame(addr target.Addr) bool {
	return !f.framesNeedProcess() && f.inEHFrame(uint64(addr))
}

// framesNeedProcess reports whether FrameEntry would read the process, which naming must not.
func (f *File) framesNeedProcess() bool { return f.isMissing() && !f.frames[0].opened }

// ehFrame goes by the program header where it can, as that also works for a
// module that exists only in the process.
func (f *File) ehFrame() dwarfcfi.Section {
	section := dwarfcfi.Section{Format: dwarfcfi.EHFrame, TextBase: f.textBase()}
	if index := f.header.Find(elf.PT_GNU_EH_FRAME); index != nil {
		section.Index, section.IndexAddr = f.loaded(index.Vaddr, index.Filesz), index.Vaddr
	}
	if data, addr := f.sectionAndAddr(".eh_frame"); data != nil {
		section.Data, section.Addr = data, addr
	} else if addr, err := dwarfcfi.FrameSectionAddr(section.Index, section.IndexAddr); err == nil {
		section.Data, section.Addr = f.loaded(addr, math.MaxInt), addr
	}
	return section
}

func (f *File) debugFrame() dwarfcfi.Section {
	data := f.sectionData(".debug_frame")
	if data == nil && f.localDebugFile() != nil {
		data = f.debug.separate.sectionData(".debug_frame")
	}
	return dwarfcfi.Section{Format: dwarfcfi.DebugFrame, Data: data}
}

// textBase is the origin of the FDEs in the objects that LuaJIT and PHP make.
func (f *File) textBase() uint64 {
	for _, s := range f.allSections() {
		if s.name == ".text" {
			return s.Addr
		}
	}
	return 0
}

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
