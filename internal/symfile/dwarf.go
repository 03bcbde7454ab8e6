package symfile

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"slices"
)

// Numbers from the DWARF 4 standard.
const (
	version = 4

	formAddress, formData1, formString, formSectionOffset = 0x01, 0x0b, 0x08, 0x17

	opExtended, opCopy, opAdvancePC, opAdvanceLine = 0, 1, 2, 3
	opEndSequence, opSetAddress                    = 1, 2

	// gdb takes this for its language "minimal".
	otherLanguage = 0x7f
)

var languages = map[string]byte{"c": 0x02, "c++": 0x04, "objective-c": 0x10, "d": 0x13, "go": 0x16, "rust": 0x1c}

const unitEntry, functionEntry = 1, 2

var abbreviations = []byte{
	unitEntry, byte(dwarf.TagCompileUnit), 1,
	byte(dwarf.AttrName), formString, byte(dwarf.AttrCompDir), formString, byte(dwarf.AttrLanguage), formData1,
	byte(dwarf.AttrLowpc), formAddress, byte(dwarf.AttrRanges), formSectionOffset, byte(dwarf.AttrStmtList), formSectionOffset, 0, 0,
	// Without a linkage name, gdb adds a list of parameters to a name in C++.
	functionEntry, byte(dwarf.TagSubprogram), 0,
	byte(dwarf.AttrName), formString, byte(dwarf.AttrLinkageName), formString, byte(dwarf.AttrRanges), formSectionOffset, 0, 0,
	0,
}

type section struct {
	name string
	data []byte
}

func (f *File) debugSections() []section {
	if len(f.Lines) == 0 {
		return nil
	}
	var info, lines, ranges []byte
	for _, line := range f.Lines {
		rangesAt := uint32(len(ranges))
		unit := append(order.AppendUint32(order.AppendUint16(nil, version), 0), 8, unitEntry)
		unit = append(appendString(appendString(unit, line.Source.Name), cmp.Or(line.Source.Folder, ".")), cmp.Or(languages[f.Language], otherLanguage))
		unit = order.AppendUint64(unit, 0) // the base of its ranges
		unit = appendFixed(unit, []uint32{rangesAt, uint32(len(lines))})
		if line.Inlined != "" {
			// A true inlined call would add a frame, and so renumber the others. gdb names a frame by its
			// DWARF function, but names and disassembles code by the ELF symbol if that starts later.
			ranges = appendFixed(ranges, []uint64{uint64(line.Within - 1), uint64(line.Within)})
			unit = appendString(appendString(append(unit, functionEntry), line.Inlined), line.Inlined)
			unit = order.AppendUint32(unit, rangesAt)
		}
		ranges = appendFixed(ranges, []uint64{uint64(line.Addr), uint64(line.Addr + 1), 0, 0})
		info, lines = appendCounted(info, append(unit, 0)), appendCounted(lines, line.table())
	}
	return []section{{".debug_abbrev", abbreviations}, {".debug_info", info}, {".debug_line", lines}, {".debug_ranges", ranges}}
}

// appendCounted puts the length of a part before it.
func appendCounted(data, part []byte) []byte {
	return append(order.AppendUint32(data, uint32(len(part))), part...)
}

// table returns a line table with the one row.
func (l *Line) table() []byte {
	const instructionSize, operations, isStatement, lineBase, lineRange, opcodeBase = 1, 1, 0, 0, 1, 10
	header := slices.Concat(
		[]byte{instructionSize, operations, isStatement, lineBase, lineRange, opcodeBase},
		[]byte{0, 1, 1, 1, 1, 0, 0, 0, 1}, // the number of operands of each opcode
		[]byte{0},                         // no folders
		appendString(nil, l.Source.Name), []byte{0, 0, 0, 0})
	table := appendCounted(order.AppendUint16(nil, version), header)
	table = order.AppendUint64(append(table, opExtended, 9, opSetAddress), uint64(l.Addr))
	table = binary.AppendUvarint(append(table, opAdvanceLine), uint64(l.Line-1))
	if last := &table[len(table)-1]; *last&0x40 != 0 { // it would be taken for the sign
		*last |= 0x80
		table = append(table, 0)
	}
	return append(table, opCopy, opAdvancePC, 1, opExtended, 1, opEndSequence)
}
