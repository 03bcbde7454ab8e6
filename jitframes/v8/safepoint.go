package v8

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// A safepoint is a call in optimised code for which V8 can rebuild the
// interpreter's frames. All places are offsets from the code's start.
type safepoint struct {
	// returnTo is where the call was to return. If the code is thrown away
	// meanwhile, V8 changes the return address on the stack to trampoline.
	returnTo, trampoline int
	deoptIndex           int
}

// A safepointFormat describes a table's header, and what its entries hold
// besides what is read here.
type safepointFormat struct {
	count, widths, entries target.Addr
	extraBytes             int
}

// The word of widths has a flag in bit 0, and then 3 bits for each field's size in bytes.
const (
	safepointsHaveDeopts    = 1
	safepointRegistersShift = 1
	safepointPCShift        = 4
	safepointIndexShift     = 7
	safepointWidthMask      = 7

	maxSafepoints = 1 << 18
)

// readSafepoints lists the entries of the table at an address that have a
// deoptimisation index.
func readSafepoints(r *target.Reader, table target.Addr, format safepointFormat) []safepoint {
	count, widths := int(r.U32(table+format.count)), int(r.U32(table+format.widths))
	if widths&safepointsHaveDeopts == 0 {
		return nil
	}
	pcSize, indexSize := widths>>safepointPCShift&safepointWidthMask, widths>>safepointIndexShift&safepointWidthMask
	if count > maxSafepoints || pcSize > 4 || indexSize > 4 {
		r.Failf("no safepoint table at %v", table)
		return nil
	}
	stride := 2*pcSize + indexSize + format.extraBytes + widths>>safepointRegistersShift&safepointWidthMask
	var points []safepoint
	for entry := range slices.Chunk(r.Bytes(table+format.entries, count*stride), max(stride, 1)) {
		if r.Err() != nil {
			return nil
		}
		// The index and the trampoline are stored plus one, so that zero means none.
		point := safepoint{
			returnTo:   littleEndian(entry[:pcSize]),
			deoptIndex: littleEndian(entry[pcSize:][:indexSize]) - 1,
			trampoline: littleEndian(entry[pcSize+indexSize:][:pcSize]) - 1,
		}
		if point.deoptIndex >= 0 {
			points = append(points, point)
		}
	}
	return points
}

func littleEndian(field []byte) (value int) {
	for i, b := range field {
		value |= int(b) << (8 * i)
	}
	return value
}
