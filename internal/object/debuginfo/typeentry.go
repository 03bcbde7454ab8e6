package debuginfo

import (
	"debug/dwarf"
	"iter"

	"github.com/jitbt/jitbt/internal/limits"
)

// A typeEntry is a node of .debug_info, with the attributes that describe data.
type typeEntry struct {
	place
	tag dwarf.Tag // 0 ends a list of children

	name, kind, constant value // kind is its type, or the unit that it imports
	declaration          value // present if the definition is elsewhere
	specification        value // the declaration that it completes
	size, location       value
	bits, firstBit       value
	bitsAbove            value // the older way to place a bit field: from the top of its storage
	scoped               value // present for an enum class
}

// A place is where an entry starts.
type place struct {
	unit   *unit
	offset uint64
}

func (e *typeEntry) set(attr dwarf.Attr, v value) {
	switch attr {
	case dwarf.AttrName:
		e.name = v
	case dwarf.AttrType, dwarf.AttrImport:
		e.kind = v
	case dwarf.AttrConstValue:
		e.constant = v
	case dwarf.AttrDeclaration:
		e.declaration = v
	case dwarf.AttrSpecification:
		e.specification = v
	case dwarf.AttrByteSize:
		e.size = v
	case dwarf.AttrDataMemberLoc:
		e.location = v
	case dwarf.AttrBitSize:
		e.bits = v
	case dwarf.AttrDataBitOffset:
		e.firstBit = v
	case dwarf.AttrBitOffset:
		e.bitsAbove = v
	case dwarf.AttrEnumClass:
		e.scoped = v
	}
}

func (e *typeEntry) ownName() string { return e.unit.text(".debug_info", e.name) }

func (e *typeEntry) follow(v value) place {
	u, offset := e.unit.follow(v)
	return place{u, offset}
}

// tree yields the entry at p and all below it, each with its depth. The entry is
// overwritten by the next.
func (p place) tree() iter.Seq2[int, *typeEntry] {
	return func(yield func(int, *typeEntry) bool) {
		u := p.unit
		if u == nil || p.offset < u.entries.Pos() {
			return
		}
		abbrevs := u.file.abbrevTable(abbrevKey{u.abbrevOffset, u.encoding, true})
		c := u.entries
		c.Seek(p.offset)
		var e typeEntry
		for depth := 0; depth < limits.DWARFDepth; {
			e = typeEntry{place: place{u, c.Pos()}}
			if code := c.ULEB(); code == 0 {
				depth--
			} else if layout := abbrevs.find(code); layout != nil {
				e.tag = layout.tag
				for _, field := range layout.fields {
					e.set(field.attr, u.readField(&c, field))
				}
				if c.Failed() || !yield(depth, &e) {
					return
				}
				if layout.hasChildren {
					depth++
				}
			} else {
				return
			}
			if depth <= 0 {
				return
			}
		}
	}
}

func (p place) entry() (typeEntry, bool) {
	for _, e := range p.tree() {
		return *e, true
	}
	return typeEntry{}, false
}
