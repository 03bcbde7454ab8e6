package hotspot

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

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
var hiddenSuffix = regexp.MustCompile(`\+(0x[0-9a-f]+)$`)

// className turns the JVM's name for a class into the one that Class.getName gives.
func className(internal string) string {
	name := strings.ReplaceAll(internal, "/", ".")
	if strings.Contains(name, "+") {
		return hiddenSuffix.ReplaceAllString(name, "/$1")
	}
	return name
}

func (in reader) className(class addr) string {
	return className(in.symbol(in.pointer(class, "Klass::_name")))
}

// poolText returns the text in one entry of a constant pool. Its checks are
// what tells a method from any other memory.
func (in reader) poolText(pool addr, index int64) string {
	tags := in.at(in.pointer(pool, "ConstantPool::_tags"), "Array<u1>::_data")
	if index >= in.int(pool, "ConstantPool::_length") || in.U8(tags.Add(index)) != utf8Tag {
		in.Failf("the constant pool at %v has no text at index %d", pool, index)
	}
	return in.symbol(in.Word((pool + in.sizeOf("ConstantPool")).Add(index * wordSize)))
}

func (in reader) symbol(at addr) string {
	text := in.Bytes(in.at(at, "Symbol::_body"), int(in.int(at, "Symbol::_length")))
	if len(text) == 0 || bytes.IndexByte(text, 0) >= 0 {
		in.Failf("there is no name at %v", at)
		return ""
	}
	return modifiedUTF8(text)
}
