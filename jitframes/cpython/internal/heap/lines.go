package heap

import "github.com/jitbt/jitbt/internal/decode"

// A lineRange gives the line of the instructions before end, from the end of the range before it.
// The line is zero for instructions that the compiler made up.
type lineRange struct{ end, line int }

// The kinds of entry in a location table that move the line.
const (
	sameLine, lineAfterNext = 10, 12
	withoutColumns          = 13
	withColumns             = 14
	noLocation              = 15
)

// decodeLocations reads the table of 3.11 and later. An entry starts with the only one of its
// bytes that has the top bit set, which holds its kind and how many instructions it covers.
func decodeLocations(table []byte, line int) (ranges []lineRange) {
	end := 0
	for i, first := range table {
		if first&0x80 == 0 {
			continue
		}
		kind := int(first >> 3 & 0xf)
		if sameLine <= kind && kind <= lineAfterNext {
			line += kind - sameLine
		} else if kind == withoutColumns || kind == withColumns {
			line += signedVarint(table[i+1:])
		}
		end += int(first&7) + 1
		ranges = addRange(ranges, end, line, kind != noLocation)
	}
	return ranges
}

// signedVarint has six bits in each byte, low ones first, and its sign in the lowest.
func signedVarint(data []byte) int {
	const more, maxBytes = 0x40, 6
	n := 0
	for i, b := range data[:min(len(data), maxBytes)] {
		if n |= int(b&(more-1)) << (6 * i); b&more == 0 {
			break
		}
	}
	if n&1 != 0 {
		return -(n >> 1)
	}
	return n >> 1
}

// decodeLinePairs reads the table of 3.10: pairs of a length in bytes and a change of line.
func decodeLinePairs(table []byte, line int) (ranges []lineRange) {
	const noLine = -128
	bytes := 0
	for c := decode.At(table, 0); c.Left() >= 2; {
		bytes += int(c.U8())
		change := int(int8(c.U8()))
		if change != noLine {
			line += change
		}
		ranges = addRange(ranges, bytes/instructionSize, line, change != noLine)
	}
	return ranges
}

func addRange(ranges []lineRange, end, line int, hasLine bool) []lineRange {
	if !hasLine || line < 0 {
		line = 0
	}
	if last := len(ranges) - 1; last >= 0 && ranges[last].line == line {
		ranges = ranges[:last]
	}
	return append(ranges, lineRange{end, line})
}
