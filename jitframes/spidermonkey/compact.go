package spidermonkey

import "errors"

var errCompact = errors.New("an Ion table is truncated or holds an overlong number")

// compactReader reads the engine's CompactBuffer encoding. After its first
// failure it yields zeros, and err says so.
type compactReader struct {
	data []byte
	err  error
}

// compactAt returns a reader of table that starts at offset.
func compactAt(table []byte, offset uint64) compactReader {
	if offset > uint64(len(table)) {
		return compactReader{err: errCompact}
	}
	return compactReader{data: table[offset:]}
}

func (r *compactReader) fail() {
	r.data, r.err = nil, errCompact
}

func (r *compactReader) byte() byte {
	if len(r.data) == 0 {
		r.fail()
		return 0
	}
	b := r.data[0]
	r.data = r.data[1:]
	return b
}

// unsigned reads groups of seven bits, least significant first, each above a
// bit that says whether more follow.
func (r *compactReader) unsigned() uint32 {
	var value uint32
	for shift := 0; shift < 32; shift += 7 {
		b := r.byte()
		value |= uint32(b>>1) << shift
		if b&1 == 0 {
			return value
		}
	}
	r.fail()
	return 0
}

// signed reads a sign bit, a continuation bit and six bits of magnitude, and
// then the rest of the magnitude as an unsigned number.
func (r *compactReader) signed() int64 {
	b := r.byte()
	magnitude := int64(b >> 2)
	if b&2 != 0 {
		magnitude |= int64(r.unsigned()) << 6
	}
	if b&1 != 0 {
		return -magnitude
	}
	return magnitude
}
