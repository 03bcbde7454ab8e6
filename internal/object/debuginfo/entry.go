package debuginfo

import (
	"debug/dwarf"

	"github.com/jitbt/jitbt/internal/decode"
)

const (
	attrMIPSLinkageName dwarf.Attr = 0x2007 // what compilers write before DWARF 4

	// Split DWARF before version 5.
	attrGNUDwoName    dwarf.Attr = 0x2130
	attrGNUDwoID      dwarf.Attr = 0x2131
	attrGNURangesBase dwarf.Attr = 0x2132
	attrGNUAddrBase   dwarf.Attr = 0x2133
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

	name, linkageName value
	origin            value // the abstract instance or declaration that says more
	low, high, ranges value
	file, line        value // of the call if it is inlined, and otherwise of the declaration

	// Only the root of a unit has these.
	lines, directory, language             value
	addrBase, strOffsetsBase, rnglistsBase value
	splitName, splitID                     value
}

func (e *entry) isInlined() bool { return e.tag == dwarf.TagInlinedSubroutine }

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
	case dwarf.AttrCallFile, dwarf.AttrDeclFile:
		if (attr == dwarf.AttrCallFile) == e.isInlined() {
			e.file = v
		}
	case dwarf.AttrCallLine, dwarf.AttrDeclLine:
		if (attr == dwarf.AttrCallLine) == e.isInlined() {
			e.line = v
		}
	case dwarf.AttrDwoName, attrGNUDwoName:
		e.splitName = v
	case attrGNUDwoID:
		e.splitID = v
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
	case dwarf.AttrRnglistsBase, attrGNURangesBase:
		e.rnglistsBase = v
	}
}

// readEntry overwrites e with the entry at the cursor.
func (u *unit) readEntry(c *decode.Cursor, e *entry) bool {
	*e = entry{offset: c.Pos()}
	code := c.ULEB()
	if code == 0 {
		return !c.Failed()
	}
	layout := u.abbrevs.find(code)
	if layout == nil {
		return false
	}
	e.tag, e.hasChildren = layout.tag, layout.hasChildren
	for _, field := range layout.fields {
		e.set(field.attr, u.readField(c, field))
	}
	c.Bytes(layout.tail)
	return !c.Failed()
}

func (u *unit) readField(c *decode.Cursor, f field) value {
	c.Bytes(uint64(f.gap))
	v := u.readValue(c, f.form)
	if f.form == formImplicitConst {
		v.n = f.constant
	}
	return v
}
