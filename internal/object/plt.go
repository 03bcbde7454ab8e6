package object

import (
	"debug/elf"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

var pltSections = []string{".plt", ".plt.sec", ".plt.got", ".iplt"}

// A pltStub says which relocation a PLT entry calls through: the one that fills
// a slot of the GOT or, if slot is zero, the one at an index of .rela.plt.
type pltStub struct{ slot, index uint64 }

// pltDecoders decode the entry at an offset of a section that is loaded at base.
var pltDecoders = map[elf.Machine]func(code []byte, base, offset uint64) (pltStub, bool){
	elf.EM_X86_64:  decodePLTAMD64,
	elf.EM_AARCH64: decodePLTARM64,
}

// pltName returns the raw name of the function whose PLT entry holds addr, or "".
func (f *File) pltName(addr uint64) string {
	decode, sections := pltDecoders[elf.Machine(f.header.Machine)], f.allSections()
	for i := range sections {
		if s := &sections[i]; decode != nil && s.holdsCode(addr) && slices.Contains(pltSections, s.name) {
			if stub, ok := decode(f.stored(&s.Section64), s.Addr, addr-s.Addr); ok {
				return f.stubTarget(stub)
			}
		}
	}
	return ""
}

func (f *File) stubTarget(stub pltStub) string {
	for i, rela := range relas(f.sectionData(".rela.plt")) {
		if rela.Off == stub.slot || stub.slot == 0 && i == stub.index {
			return f.relocationTarget(rela)
		}
	}
	for _, rela := range relas(f.sectionData(".rela.dyn")) {
		if rela.Off == stub.slot {
			return f.relocationTarget(rela)
		}
	}
	return ""
}

func (f *File) relocationTarget(rela elf.Rela64) string {
	index := int(elf.R_SYM64(rela.Info))
	if index == 0 {
		return f.indirectFunction(target.Addr(rela.Addend))
	}
	for _, table := range f.ownTables() {
		if !table.full && index < table.len() {
			return string(table.at(index).name())
		}
	}
	return ""
}

// indirectFunction names the target of an IRELATIVE relocation, which gives only
// its resolver's address. Without a symbol it is spelt as gdb and objdump do.
func (f *File) indirectFunction(resolver target.Addr) string {
	var best entry
	for _, table := range f.allTables() {
		for i := range table.len() {
			e := table.at(i)
			if e.kind() == elf.STT_GNU_IFUNC && e.value() == uint64(resolver) && (best.raw == nil || compareAliases(e, best) < 0) {
				best = e
			}
		}
	}
	if best.raw == nil {
		return fmt.Sprintf("*ABS*+%v", resolver)
	}
	return string(best.name())
}
