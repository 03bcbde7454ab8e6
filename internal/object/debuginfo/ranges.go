package debuginfo

import (
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/decode"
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

// A span is a range of link-time addresses, or of offsets.
type span = decode.Range[uint64]

// isDiscarded is true for code that the linker discarded. It moves such code to
// address 0, or to the last addresses, where the span wraps around.
func isDiscarded(s span) bool { return s.Start == 0 || s.Start >= s.End }

// addLive enters a value for each span that is not discarded.
func addLive[T any](f *file, index *decode.Index[uint64, T], value T, spans ...span) {
	for _, s := range spans {
		if !isDiscarded(s) && f.budget.Spend(entryCost) {
			index.Add(s.Start, s.End, value)
		}
	}
}

// ranges returns where an entry's code lies.
func (u *unit) ranges(e *entry) (spans []span) {
	switch offset := e.ranges.n; {
	case !e.ranges.present():
		low := u.address(e.low)
		if e.high.form == formAddr || e.high.isAddressIndex() {
			spans = []span{{Start: low, End: u.address(e.high)}}
		} else if e.high.present() {
			spans = []span{{Start: low, End: low + e.high.n}}
		}
	case u.version < 5 && u.skeleton != nil:
		u.skeleton.file.readList(".debug_ranges", u.skeleton.root.rnglistsBase.n+offset, func(c *decode.Cursor) { spans = u.readRanges(c) })
	case u.version < 5:
		u.file.readList(".debug_ranges", offset, func(c *decode.Cursor) { spans = u.readRanges(c) })
	default:
		if e.ranges.form == formRnglistx {
			base := u.root.rnglistsBase.n
			relative, ok := u.file.word(".debug_rnglists", base, offset, u.offsetSize)
			if !ok {
				return nil
			}
			offset = base + relative
		}
		u.file.readList(".debug_rnglists", offset, func(c *decode.Cursor) { spans = u.readRnglist(c) })
	}
	return slices.DeleteFunc(spans, isDiscarded)
}

func (u *unit) readRanges(c *decode.Cursor) (spans []span) {
	base := u.address(u.root.low)
	selectsBase := uint64(math.MaxUint64) >> (64 - 8*u.addrSize)
	for {
		switch low, high := c.Uint(u.addrSize), c.Uint(u.addrSize); {
		case c.Failed() || low == 0 && high == 0:
			return spans
		case low == selectsBase:
			base = high
		case base+low >= base: // else the base is a tombstone
			spans = limits.Append(u.file.budget, spans, span{Start: base + low, End: base + high})
		}
	}
}

func (u *unit) readRnglist(c *decode.Cursor) (spans []span) {
	base, discarded := u.address(u.root.low), false
	for {
		var s span
		switch c.Uint(1) {
		case rangeBaseAddressx:
			base = u.addressAt(c.ULEB())
			discarded = base == 0
		case rangeBaseAddress:
			base = c.Uint(u.addrSize)
			discarded = base == 0
		case rangeOffsetPair:
			if s = (span{Start: base + c.ULEB(), End: base + c.ULEB()}); discarded || s.Start < base {
				continue
			}
		case rangeStartxEndx:
			s = span{Start: u.addressAt(c.ULEB()), End: u.addressAt(c.ULEB())}
		case rangeStartEnd:
			s = span{Start: c.Uint(u.addrSize), End: c.Uint(u.addrSize)}
		case rangeStartxLength:
			s.Start = u.addressAt(c.ULEB())
			s.End = s.Start + c.ULEB()
		case rangeStartLength:
			s.Start = c.Uint(u.addrSize)
			s.End = s.Start + c.ULEB()
		default:
			return spans
		}
		spans = limits.Append(u.file.budget, spans, s)
	}
}
