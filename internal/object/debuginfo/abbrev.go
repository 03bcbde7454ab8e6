package debuginfo

import (
	"cmp"
	"debug/dwarf"
	"slices"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
)

const maxAttributes = 256 // of one entry; real ones have under 30

// An abbrevTable is sorted by code.
type abbrevTable []abbrev

// An abbrev is the layout of the entries that open with its code. Most entries
// are variables and types that do not matter: their attributes of fixed size
// become gaps, to be crossed in one step.
type abbrev struct {
	code        uint64
	tag         dwarf.Tag
	hasChildren bool
	fields      []field
	tail        uint64 // the gap after the last field
}

type field struct {
	gap      uint32 // before it
	attr     dwarf.Attr
	form     form
	constant uint64
}

type abbrevKey struct {
	offset uint64
	encoding
	whole bool // no attribute becomes a gap
}

func (t abbrevTable) find(code uint64) *abbrev {
	// Compilers count from 1.
	if i := code - 1; i < uint64(len(t)) && t[i].code == code {
		return &t[i]
	}
	if i, ok := slices.BinarySearchFunc(t, code, func(a abbrev, code uint64) int { return cmp.Compare(a.code, code) }); ok {
		return &t[i]
	}
	return nil
}

func (f *file) abbrevTable(key abbrevKey) abbrevTable {
	table, ok := f.abbrevs[key]
	if !ok {
		f.readList(".debug_abbrev", key.offset, func(c *decode.Cursor) { table = readAbbrevs(c, key, f.budget) })
		f.abbrevs[key] = table
	}
	return table
}

func readAbbrevs(c *decode.Cursor, key abbrevKey, budget *limits.Budget) abbrevTable {
	var table abbrevTable
	for code := c.ULEB(); code != 0; code = c.ULEB() {
		a := abbrev{code: code, tag: dwarf.Tag(c.ULEB()), hasChildren: c.Uint(1) != 0}
		if !a.readFields(c, key.encoding, key.whole || matters(a.tag)) || !budget.Spend(len(a.fields)*fieldCost) {
			break
		}
		table = limits.Append(budget, table, a)
	}
	slices.SortFunc(table, func(a, b abbrev) int { return cmp.Compare(a.code, b.code) })
	return table
}

func (a *abbrev) readFields(c *decode.Cursor, enc encoding, keep bool) bool {
	fields := make([]field, 0, 32)
	for range maxAttributes {
		next := field{gap: uint32(a.tail), attr: dwarf.Attr(c.ULEB()), form: form(c.ULEB())}
		if next.form == 0 {
			a.fields = append(a.fields, fields...)
			return !c.Failed()
		}
		if next.form == formImplicitConst {
			next.constant = uint64(c.SLEB())
		}
		if size, fixed := enc.sizeOf(next.form); fixed && !keep {
			a.tail += size
		} else {
			fields, a.tail = append(fields, next), 0
		}
	}
	return false
}
