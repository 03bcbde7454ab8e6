package vm

import (
	"bytes"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/lazy"
)

// utf8Tag marks text in a constant pool.
const utf8Tag = 1

// modifiedUTF8 decodes the text of a class file. It differs from UTF-8 in that
// it encodes UTF-16 units, each surrogate apart, and gives zero two bytes.
func modifiedUTF8(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	continues := func(i int) bool { return i < len(text) && !utf8.RuneStart(text[i]) }
	bits := func(i int) uint16 { return uint16(text[i] & 0x3f) }
	var units []uint16
	for len(text) > 0 {
		unit, size := uint16(utf8.RuneError), 1
		switch first := uint16(text[0]); {
		case first < utf8.RuneSelf:
			unit = first
		case first&0xe0 == 0xc0 && continues(1):
			unit, size = first&0x1f<<6|bits(1), 2
		case first&0xf0 == 0xe0 && continues(1) && continues(2):
			unit, size = first<<12|bits(1)<<6|bits(2), 3
		}
		units, text = append(units, unit), text[size:]
	}
	return string(utf16.Decode(units))
}

// hiddenSuffix is what the JVM adds to the name of a hidden class, such as a lambda's.
var hiddenSuffix = lazy.Regexp(`\+(0x[0-9a-f]+)$`)

// className turns the JVM's name for a class into the one that Class.getName gives.
func className(internal string) string {
	name := strings.ReplaceAll(internal, "/", ".")
	if strings.Contains(name, "+") {
		return hiddenSuffix().ReplaceAllString(name, "/$1")
	}
	return name
}

// ClassName names a Klass as Class.getName does.
func (in Reader) ClassName(class addr) string {
	return className(in.Symbol(in.Pointer(class, "Klass::_name")))
}

// PoolText returns the text in one entry of a constant pool. Its checks are
// what tells a method from any other memory.
func (in Reader) PoolText(pool addr, index int64) string {
	tags := in.At(in.Pointer(pool, "ConstantPool::_tags"), "Array<u1>::_data")
	if index >= in.Int(pool, "ConstantPool::_length") || in.U8(tags.Add(index)) != utf8Tag {
		in.Failf("the constant pool at %v has no text at index %d", pool, index)
	}
	return in.Symbol(in.Word((pool + in.SizeOf("ConstantPool")).Add(index * wordSize)))
}

// Symbol returns the text of a Symbol.
func (in Reader) Symbol(at addr) string {
	text := in.Bytes(in.At(at, "Symbol::_body"), int(in.Int(at, "Symbol::_length")))
	if len(text) == 0 || bytes.IndexByte(text, 0) >= 0 {
		in.Failf("there is no name at %v", at)
		return ""
	}
	return modifiedUTF8(text)
}
