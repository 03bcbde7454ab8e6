package debuginfo

import (
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
)

// The entries of .debug_rnglists (DWARF 5, section 7.25).
const (
	rangeBaseAddressx = iota + 1
	rangeStartxEndx
	rangeStartxLength
	rangeOffsetPair
	rangeBaseAddress
	rangeStartEnd
	rangeStartLength
)

// ranges returns where an entry's code lies.
func (u *unit) ranges(e *entry) (spans []span) {
	switch offset := e.ranges.n; {
	case !e.ranges.present():
		low := u.address(e.low)
		if e.high.form == formAddr || e.high.isAddressIndex() {
			spans = []span{{low, u.address(e.high)}}
		} else if e.high.present() {
			spans = []span{{low, low + e.high.n}}
		}
	case u.version < 5 && u.skeleton != nil:
		u.skeleton.file.readList(".debug_ranges", u.skeleton.root.rnglistsBase.n+offset, func(c *cursor) { spans = u.readRanges(c) })
	case u.version < 5:
		u.file.readList(".debug_ranges", offset, func(c *cursor) { spans = u.readRanges(c) })
	default:
		if e.ranges.form == formRnglistx {
			base := u.root.rnglistsBase.n
			relative, ok := u.file.word(".debug_rnglists", base, offset, u.offsetSize)
			if !ok {
				return nil
			}
			offset = base + relative
		}
		u.file.readList(".debug_rnglists", offset, func(c *cursor) { spans = u.readRnglist(c) })
	}
	return slices.DeleteFunc(spans, func(s span) bool { return !s.isLive() })
}

func (u *unit) readRanges(c *cursor) (spans []span) {
	base := u.address(u.root.low)
	selectsBase := uint64(math.MaxUint64) >> (64 - 8*u.addrSize)
	for {
		switch low, high := c.uint(u.addrSize), c.uint(u.addrSize); {
		case c.failed || low == 0 && high == 0:
			return spans
		case low == selectsBase:
			base = high
		case base+low >= base: // else the base is a tombstone
			spans = limits.Append(u.file.budget, spans, span{base + low, base + high})
		}
	}
}

func (u *unit) readRnglist(c *cursor) (spans []span) {
	base, discarded := u.address(u.root.low), false
	for {
		var s span
		switch c.uint(1) {
		case rangeBaseAddressx:
			base = u.addressAt(c.uleb())
			discarded = base == 0
		case rangeBaseAddress:
			base = c.uint(u.addrSize)
			discarded = base == 0
		case rangeOffsetPair:
			if s = (span{base + c.uleb(), base + c.uleb()}); discarded || s.low < base {
				continue
			}
		case rangeStartxEndx:
			s = span{u.addressAt(c.uleb()), u.addressAt(c.uleb())}
		case rangeStartEnd:
			s = span{c.uint(u.addrSize), c.uint(u.addrSize)}
		case rangeStartxLength:
			s.low = u.addressAt(c.uleb())
			s.high = s.low + c.uleb()
		case rangeStartLength:
			s.low = c.uint(u.addrSize)
			s.high = s.low + c.uleb()
		default:
			return spans
		}
		spans = limits.Append(u.file.budget, spans, s)
	}
}
