package java

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/jitbt/jitbt/internal/value"
)

// primitives has the name and size of each type, by the letter of its descriptor.
var primitives = map[byte]struct {
	name string
	size int
}{
	'Z': {"boolean", 1}, 'B': {"byte", 1}, 'C': {"char", 2}, 'S': {"short", 2},
	'I': {"int", 4}, 'F': {"float", 4}, 'J': {"long", 8}, 'D': {"double", 8},
}

// Primitive writes the low bits of a word as a value of the type with this letter.
func Primitive(letter byte, bits uint64) value.Text {
	switch letter {
	case 'Z':
		if uint8(bits) <= 1 {
			return value.Text(strconv.FormatBool(uint8(bits) == 1))
		}
		return integer(int64(uint8(bits)))
	case 'B':
		return integer(int64(int8(bits)))
	case 'C':
		if char := rune(uint16(bits)); !utf16.IsSurrogate(char) {
			return value.Text(strconv.QuoteRune(char))
		}
		return value.Text(`'\u` + strconv.FormatUint(bits&math.MaxUint16, 16) + `'`)
	case 'S':
		return integer(int64(int16(bits)))
	case 'I':
		return integer(int64(int32(bits)))
	case 'J':
		return integer(int64(bits))
	case 'F':
		return float(float64(math.Float32frombits(uint32(bits))), 32)
	case 'D':
		return float(math.Float64frombits(bits), 64)
	}
	return value.Unavailable
}

func integer(n int64) value.Text { return value.Text(strconv.FormatInt(n, 10)) }

// float writes a number as Double.toString does.
func float(n float64, bitSize int) value.Text {
	withPoint := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	switch size := math.Abs(n); {
	case math.IsNaN(n):
		return "NaN"
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	case size == 0 || size >= 1e-3 && size < 1e7:
		return value.Text(withPoint(strconv.FormatFloat(n, 'f', -1, bitSize)))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(n, 'e', -1, bitSize), "e")
	power, _ := strconv.Atoi(exponent)
	return value.Text(withPoint(digits) + "E" + strconv.Itoa(power))
}

// typeName turns a name that Class.getName gives into the one that source has: int[][] for [[I.
func typeName(name string) string {
	element := strings.TrimLeft(name, "[")
	brackets := strings.Repeat("[]", len(name)-len(element))
	if brackets == "" || element == "" {
		return name
	}
	if primitive, ok := primitives[element[0]]; ok {
		return primitive.name + brackets
	}
	return strings.TrimSuffix(element[1:], ";") + brackets
}

// shortName leaves out the package.
func shortName(name string) string {
	name = typeName(name)
	return name[strings.LastIndexByte(name, '.')+1:]
}
