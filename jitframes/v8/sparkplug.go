package v8

import (
	"encoding/binary"
)

// sparkplugPosition returns the script offset of an offset in Sparkplug's code.
func (r *runtime) sparkplugPosition(b *bytecode, table addr, pcOffset int) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	h := r.heap()
	offset, ok := sparkplugOffset(h.byteArray(table), b.starts, pcOffset)
	if !ok {
		h.Failf("no bytecode stands for this code")
		return 0, h.Err()
	}
	return b.scriptOffset(offset)
}

// sparkplugOffset finds the bytecode that made the code at pcOffset. The table
// holds, as varints, the length of the prologue's code and then of each bytecode's.
func sparkplugOffset(table []byte, starts []int32, pcOffset int) (int, bool) {
	offset, rest := functionEntry, uint64(pcOffset)
	for {
		length, n := binary.Uvarint(table)
		switch {
		case n <= 0:
			return 0, false
		case rest < length:
			return offset, true
		case len(starts) == 0:
			return 0, false
		}
		offset, rest = int(starts[0]), rest-length
		table, starts = table[n:], starts[1:]
	}
}
