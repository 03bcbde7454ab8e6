package spidermonkey

import (
	"encoding/binary"
	"fmt"
	"unicode/utf16"
)

// maxText bounds a name, in characters. Computed names and data URLs can be of
// any length, so a longer one is cut and ends in an ellipsis.
const maxText = 4096

// linearString reads a JSString whose characters are in one piece, as every
// atom's are.
func (v *view) linearString(at addr) (string, error) {
	l := &v.layout.text
	r := v.mem.Reader()
	flags, length, chars := r.U32(at), addr(r.U32(at+l.length)), at+l.chars
	if flags&l.linearFlag == 0 && r.Err() == nil {
		return "", fmt.Errorf("%#x is not a flat string", uint64(at))
	}
	if flags&l.inlineFlag == 0 {
		chars = r.Word(chars)
	}
	var text string
	if shown := min(length, maxText); flags&l.latin1Flag != 0 {
		text = decodeLatin1(readBytes(r, chars, shown))
	} else {
		text = decodeUTF16(readBytes(r, chars, 2*shown))
	}
	if r.Err() != nil {
		return "", r.Err()
	}
	if length > maxText {
		text += "…"
	}
	return text, nil
}

// sharedString reads the bytes of a string that a ScriptSource may have, with
// its terminator.
func (v *view) sharedString(source addr, field optional) ([]byte, error) {
	l := &v.layout.text
	r := v.mem.Reader()
	box := r.Word(source + field.box)
	if box == 0 || field.present != 0 && r.U8(source+field.present) == 0 {
		return nil, r.Err()
	}
	text := readBytes(r, r.Word(box+l.boxChars), min(r.Word(box+l.boxLength), 2*maxText))
	return text, r.Err()
}

func decodeLatin1(chars []byte) string {
	runes := make([]rune, len(chars))
	for i, c := range chars {
		runes[i] = rune(c)
	}
	return string(runes)
}

func decodeUTF16(chars []byte) string {
	units := make([]uint16, len(chars)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(chars[2*i:])
	}
	return string(utf16.Decode(units))
}
