package code

import (
	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

// A safepoint is a call in optimised code for which V8 can rebuild the
// interpreter's frames. All places are offsets from the code's start.
type safepoint struct {
	// returnTo is where the call was to return. If the code is thrown away
	// meanwhile, V8 changes the return address on the stack to trampoline.
	returnTo, trampoline int
	deoptIndex           int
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

// readSafepoints lists the entries that have a deoptimisation index, in the table of some kind of code.
func readSafepoints(r *target.Reader, l *layout.Layout, table addr, kind string) (points []safepoint) {
	count, widths := uint64(r.U32(l.Safepoints.Count.At(r, table))), uint64(r.U32(l.Safepoints.Widths.At(r, table)))
	if widths&safepointsHaveDeopts == 0 {
		return nil
	}
	pcSize, indexSize := widths>>safepointPCShift&safepointWidthMask, widths>>safepointIndexShift&safepointWidthMask
	if count > maxSafepoints || pcSize > 4 || indexSize > 4 {
		r.Failf("no safepoint table at %v", table)
	}
	first, rest := l.Safepoints.TurbofanEntries, widths>>safepointRegistersShift&safepointWidthMask
	if kind == Maglev {
		first, rest = l.Safepoints.MaglevEntries, rest+1
	}
	for c := decode.At(r.Bytes(first.At(r, table), int(count*(2*pcSize+indexSize+rest))), 0); c.More(); c.Bytes(rest) {
		// The index and the trampoline are stored plus one, so that zero means none.
		point := safepoint{returnTo: int(c.Uint(pcSize)), deoptIndex: int(c.Uint(indexSize)) - 1, trampoline: int(c.Uint(pcSize)) - 1}
		if point.deoptIndex >= 0 {
			points = append(points, point)
		}
	}
	return points
}
