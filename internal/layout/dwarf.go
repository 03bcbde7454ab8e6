package layout

import "github.com/jitbt/jitbt/internal/object/debuginfo"

// FromDWARF is the origin of what a DWARF gives.
const FromDWARF Origin = "DWARF"

// maxTypeSize is above that of any type of a runtime. Damaged DWARF must not size a read.
const maxTypeSize = 1 << 16

// A DWARF gives candidates from a module's types. Without Types, all are missing.
type DWARF struct{ Types *debuginfo.Types }

// Offset returns the offset of a member, such as "Class.outer.inner".
func (d DWARF) Offset(path string) Field { return d.BitField(path, 0) }

// BitField returns the offset of a member's byte, if the member starts at that bit of it.
func (d DWARF) BitField(path string, bit uint64) Field {
	if d.Types == nil {
		return Field{}
	}
	m, found := d.Types.Member(path)
	return FromDWARF.GivesIf(int(m.Offset), found && m.Bit == bit && m.Offset < maxTypeSize)
}

// Bit returns the place of a bit field, in bits from the start of its class.
func (d DWARF) Bit(path string) Field {
	if d.Types == nil {
		return Field{}
	}
	m, found := d.Types.Member(path)
	return FromDWARF.GivesIf(int(8*m.Offset+m.Bit), found && m.Offset < maxTypeSize)
}

// Size returns the size of a type.
func (d DWARF) Size(name string) Field {
	if d.Types == nil {
		return Field{}
	}
	size, found := d.Types.Size(name)
	return FromDWARF.GivesIf(int(size), found && size < maxTypeSize)
}

// Constant returns the value of an enumerator or a static member.
func (d DWARF) Constant(name string) Field {
	if d.Types == nil {
		return Field{}
	}
	value, found := d.Types.Constant(name)
	return FromDWARF.GivesIf(int(value), found)
}
