package target

import (
	"encoding/binary"
	"unicode/utf16"
)

// Latin1 decodes text of one byte for each character.
func Latin1(chars []byte) string {
	runes := make([]rune, len(chars))
	for i, c := range chars {
		runes[i] = rune(c)
	}
	return string(runes)
}

// UTF16 decodes little-endian text. A lone surrogate becomes U+FFFD.
func UTF16(chars []byte) string {
	units := make([]uint16, len(chars)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(chars[2*i:])
	}
	return string(utf16.Decode(units))
}
