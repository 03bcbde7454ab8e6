package spidermonkey

import "github.com/jitbt/jitbt/internal/target"

// maxText bounds a name, in characters. Computed names and data URLs can be of
// any length, so a longer one is cut and ends in an ellipsis.
const maxText = 4096

// linearString reads a JSString whose characters are in one piece, as every
// atom's are.
func (v *view) linearString(at addr) (string, error) {
	r := v.mem.Reader()
	text, length := v.stringStart(r, at, maxText)
	if r.Err() != nil {
		return "", r.Err()
	}
	if length > maxText {
		text += "…"
	}
	return text, nil
}

// stringStart reads up to limit characters of such a string, and its whole length.
func (v *view) stringStart(r *target.Reader, at addr, limit int) (text string, length int) {
	l := &v.layout.text
	flags, length, chars := r.U32(at), int(r.U32(at+l.length)), at+l.chars
	if flags&l.linearFlag == 0 {
		r.Failf("%v is not a flat string", at)
	}
	if flags&l.inlineFlag == 0 {
		chars = r.Word(chars)
	}
	if flags&l.latin1Flag != 0 {
		return target.Latin1(r.Bytes(chars, min(length, limit))), length
	}
	return target.UTF16(r.Bytes(chars, 2*min(length, limit))), length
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
