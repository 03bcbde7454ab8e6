package ion

import (
	"testing"

	"pgregory.net/rapid"
)

func appendUnsigned(out []byte, values ...uint32) []byte {
	for _, value := range values {
		for ; value > 0x7f; value >>= 7 {
			out = append(out, byte(value<<1|1))
		}
		out = append(out, byte(value<<1))
	}
	return out
}

func appendSigned(out []byte, value int64) []byte {
	var first byte
	if value < 0 {
		first, value = 1, -value
	}
	first |= byte(value << 2)
	if value <= 0x3f {
		return append(out, first)
	}
	return appendUnsigned(append(out, first|2), uint32(value>>6))
}

func TestCompactNumbersRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unsigned, signed := rapid.Uint32().Draw(t, "unsigned"), int64(rapid.Int32().Draw(t, "signed"))
		data := appendSigned(appendUnsigned(nil, unsigned), signed)
		r := compactAt(data, 0)
		if u, s := r.unsigned(), r.signed(); u != unsigned || s != signed || r.Err() != nil || r.More() {
			t.Fatalf("% x read as %d, %d with %v", data, u, s, r.Err())
		}
		r = compactAt(data[:len(data)-1], 0)
		r.unsigned()
		if r.signed(); r.Err() == nil {
			t.Fatalf("% x was read whole without its last byte", data)
		}
	})
}

func TestCompactKnownBytes(t *testing.T) {
	r := compactAt([]byte{0xff, 0x59, 0x04, 0xa1}, 1)
	if u, s := r.unsigned(), r.signed(); u != 300 || s != -40 || r.Err() != nil {
		t.Errorf("got %d, %d, %v; want 300, -40", u, s, r.Err())
	}
	r = compactAt([]byte{1, 1, 1, 1, 1, 0}, 0)
	if r.unsigned(); r.Err() == nil {
		t.Error("a number of six bytes was accepted")
	}
	r = compactAt(nil, 1)
	if r.unsigned(); r.Err() == nil {
		t.Error("an offset past the table was accepted")
	}
}
