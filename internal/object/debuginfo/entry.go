package debuginfo

import "debug/dwarf"

const (
	attrMIPSLinkageName dwarf.Attr = 0x2007 // what compilers write before DWARF 4
	attrGNUAddrBase     dwarf.Attr = 0x2133 // split DWARF before version 5

	maxAttributes = 256 // of one entry; real ones have under 30
)

// An entry is a node of .debug_info, with the attributes that matter here.
type entry struct {
	offset      uint64
	tag         dwarf.Tag // 0 ends a list of children
	hasChildren bool

	name, linkageName  value
	origin             value // the abstract instance or declaration that says more
	low, high, ranges  value
	callFile, callLine value

	// Only the root of a unit has these.
	lines, directory                       value
	addrBase, strOffsetsBase, rnglistsBase value
}

func (e *entry) set(attr dwarf.Attr, v value) {
	switch attr {
	case dwarf.AttrName:
		e.name = v
	case dwarf.AttrLinkageName, attrMIPSLinkageName:
		e.linkageName = v
	case dwarf.AttrAbstractOrigin, dwarf.AttrSpecification, dwarf.AttrSignature:
		e.origin = v
	case dwarf.AttrLowpc:
		e.low = v
	case dwarf.AttrHighpc:
		e.high = v
	case dwarf.AttrRanges:
		e.ranges = v
	case dwarf.AttrCallFile:
		e.callFile = v
	case dwarf.AttrCallLine:
		e.callLine = v
	case dwarf.AttrStmtList:
		e.lines = v
	case dwarf.AttrCompDir:
		e.directory = v
	case dwarf.AttrAddrBase, attrGNUAddrBase:
		e.addrBase = v
	case dwarf.AttrStrOffsetsBase:
		e.strOffsetsBase = v
	case dwarf.AttrRnglistsBase:
		e.rnglistsBase = v
	}
}

// readEntry overwrites e with the entry at the cursor.
func (u *unit) readEntry(c *cursor, e *entry) bool {
	*e = entry{offset: c.pos}
	code := c.uleb()
	if code == 0 {
		return !c.failed
	}
	layout, ok := u.abbrevs[code]
	e.tag, e.hasChildren = layout.tag, layout.hasChildren
	for _, field := range layout.fields {
		v := u.readValue(c, field.form)
		if field.form == formImplicitConst {
			v.n = field.constant
		}
		e.set(field.attr, v)
	}
	return ok && !c.failed
}

// An abbrevTable gives the layout of entries by the code that opens them.
type abbrevTable map[uint64]abbrev

type abbrev struct {
	tag         dwarf.Tag
	hasChildren bool
	fields      []field
}

type field struct {
	attr     dwarf.Attr
	form     form
	constant uint64
}

func (f *file) abbrevTable(offset uint64) abbrevTable {
	table, ok := f.abbrevs[offset]
	if !ok {
		f.readList(".debug_abbrev", offset, func(c *cursor) { table = readAbbrevs(c) })
		f.abbrevs[offset] = table
	}
	return table
}

func readAbbrevs(c *cursor) abbrevTable {
	table := abbrevTable{}
	var fields []field
	for code := c.uleb(); code != 0; code = c.uleb() {
		tag, hasChildren := dwarf.Tag(c.uleb()), c.uint(1) != 0
		fields = fields[len(fields):] // layouts share their storage
		for {
			next := field{attr: dwarf.Attr(c.uleb()), form: form(c.uleb())}
			if c.failed || len(fields) > maxAttributes {
				return table
			}
			if next.form == 0 {
				break
			}
			if next.form == formImplicitConst {
				next.constant = uint64(c.sleb())
			}
			if len(fields) == cap(fields) {
				fields = append(make([]field, 0, len(fields)+maxAttributes/2), fields...)
			}
			fields = append(fields, next)
		}
		table[code] = abbrev{tag, hasChildren, fields}
	}
	return table
}
