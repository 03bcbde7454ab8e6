package debuginfo

import "debug/dwarf"

const (
	attrMIPSLinkageName dwarf.Attr = 0x2007 // what compilers write before DWARF 4
	attrGNUAddrBase     dwarf.Attr = 0x2133 // split DWARF before version 5
)

// matters reports whether the attributes of such entries are looked at to name an address.
func matters(tag dwarf.Tag) bool {
	switch tag {
	case dwarf.TagCompileUnit, dwarf.TagPartialUnit, dwarf.TagSkeletonUnit, dwarf.TagSubprogram, dwarf.TagInlinedSubroutine:
		return true
	}
	return isScope(tag)
}

func isScope(tag dwarf.Tag) bool {
	switch tag {
	case dwarf.TagNamespace, dwarf.TagClassType, dwarf.TagStructType, dwarf.TagUnionType, dwarf.TagEnumerationType:
		return true
	}
	return false
}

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
	lines, directory, language             value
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
	case dwarf.AttrLanguage:
		e.language = v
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
	layout := u.abbrevs.find(code)
	if layout == nil {
		return false
	}
	e.tag, e.hasChildren = layout.tag, layout.hasChildren
	for _, field := range layout.fields {
		e.set(field.attr, u.readField(c, field))
	}
	c.bytes(layout.tail)
	return !c.failed
}

func (u *unit) readField(c *cursor, f field) value {
	c.bytes(uint64(f.gap))
	v := u.readValue(c, f.form)
	if f.form == formImplicitConst {
		v.n = f.constant
	}
	return v
}
