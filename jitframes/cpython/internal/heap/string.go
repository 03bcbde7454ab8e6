package heap

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// String reads at most limit characters of a str, and also returns how many it has.
func (r Reader) String(object addr, limit int) (string, int) {
	l := &r.layout.String
	if r.typeOf(object).flags&stringSubclass == 0 {
		r.Failf("%v is not a str object", object)
	}
	bit := l.KindBit.Get(r.Reader)
	state, length := r.U16(object+addr(bit/8))>>(bit%8), int(r.Field(object, l.Length))
	size, isCompact, isASCII := int(state&7), state&8 != 0, state&16 != 0
	if size != 1 && size != 2 && size != 4 || isASCII && size != 1 || length < 0 {
		r.Failf("the str at %v is damaged", object)
		return "", 0
	}
	// The characters follow the header, but for an instance of a subclass, which points at them.
	chars := l.CompactSize.At(r.Reader, object)
	if !isCompact {
		chars = r.Word(chars)
	} else if isASCII {
		chars = l.ASCIISize.At(r.Reader, object)
	}
	data := r.Bytes(chars, size*min(length, limit))
	if isASCII {
		if slices.ContainsFunc(data, func(c byte) bool { return c >= utf8.RuneSelf }) {
			r.Failf("the str at %v is damaged", object)
			return "", 0
		}
		return string(data), length
	}
	var text []byte
	for unit := range slices.Chunk(data, size) {
		var wide [4]byte
		copy(wide[:], unit)
		text = appendCharacter(text, rune(binary.LittleEndian.Uint32(wide[:])))
	}
	return string(text), length
}

// appendCharacter gives back the bytes of a path that was not UTF-8, which Python keeps as lone surrogates.
func appendCharacter(text []byte, c rune) []byte {
	if 0xdc80 <= c && c <= 0xdcff {
		return append(text, byte(c))
	}
	return utf8.AppendRune(text, c)
}

// Name reads a str that names something.
func (r Reader) Name(object addr) string {
	text, length := r.String(object, maxName)
	if length > maxName {
		r.Failf("the name at %v has %d characters", object, length)
		return ""
	}
	return text
}
