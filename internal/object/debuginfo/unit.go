package debuginfo

import "github.com/jitbt/jitbt/internal/decode"

// The kinds of DWARF 5 unit that can hold or name code.
const (
	unitCompile  = 1
	unitPartial  = 3
	unitSkeleton = 4
	unitSplit    = 5
)

// A unit is the entries of one compilation.
type unit struct {
	encoding
	file    *file
	offset  uint64
	entries decode.Cursor // at the root
	abbrevs abbrevTable
	root    entry

	abbrevOffset uint64
	splitID      uint64 // pairs a skeleton with its split unit
	skeleton     *unit  // of a split unit

	// Each is nil until first needed.
	lines   *lineTable
	outline *outline
	split   *unit
}

// readUnit reads a unit's header and root, or returns nil.
func readUnit(f *file, offset uint64) *unit {
	c, offsetSize := f.record(".debug_info", offset)
	u := &unit{file: f, offset: offset, encoding: encoding{version: c.Uint(2), offsetSize: offsetSize}}
	if u.version < 5 {
		u.abbrevOffset, u.addrSize = c.Uint(offsetSize), c.Uint(1)
	} else {
		kind := c.Uint(1)
		u.addrSize, u.abbrevOffset = c.Uint(1), c.Uint(offsetSize)
		switch kind {
		case unitCompile, unitPartial:
		case unitSkeleton, unitSplit:
			u.splitID = c.Uint(8)
		default:
			return nil
		}
	}
	if c.Failed() || !u.isSupported() || u.addrSize != 4 && u.addrSize != 8 {
		return nil
	}
	u.entries, u.abbrevs = c, f.abbrevTable(abbrevKey{offset: u.abbrevOffset, encoding: u.encoding})
	if !u.readEntry(&c, &u.root) {
		return nil
	}
	if u.root.splitID.present() {
		u.splitID = u.root.splitID.n
	}
	if f.isSplit {
		u.assumeBases()
	}
	return u
}

func (u *unit) entryAt(offset uint64) (e entry, ok bool) {
	c := u.entries
	c.Seek(offset)
	ok = offset >= u.entries.Pos() && u.readEntry(&c, &e)
	return e, ok
}
