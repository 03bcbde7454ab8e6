package ion

import (
	"errors"

	"github.com/jitbt/jitbt/internal/decode"
)

var errCompact = errors.New("an Ion table is truncated or holds an overlong number")

// A compactReader reads the engine's CompactBuffer encoding.
type compactReader struct{ decode.Cursor }

func compactAt(table []byte, offset uint64) compactReader {
	return compactReader{decode.At(table, offset)}
}

// unsigned reads groups of seven bits, least significant first, each above a
// bit that says whether more follow.
func (r *compactReader) unsigned() (n uint32) {
	for shift := 0; shift < 32; shift += 7 {
		b := r.U8()
		if n |= uint32(b>>1) << shift; b&1 == 0 {
			return n
		}
	}
	r.Fail(errCompact)
	return 0
}

// signed reads a sign bit, a continuation bit and six bits of magnitude, and
// then the rest of the magnitude as an unsigned number.
func (r *compactReader) signed() int64 {
	b := r.U8()
	magnitude := int64(b >> 2)
	if b&2 != 0 {
		magnitude |= int64(r.unsigned()) << 6
	}
	if b&1 != 0 {
		return -magnitude
	}
	return magnitude
}
