package java

import (
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestPrimitivesIgnoreTheRestOfTheirWord(t *testing.T) {
	const junk = 0xdeadbeef << 32
	for _, c := range []struct {
		letter byte
		bits   uint64
		want   string
	}{
		{'Z', junk | 1, "true"}, {'Z', 2, "2"}, {'B', junk | 0xff, "-1"}, {'S', junk | 0x8000, "-32768"}, {'I', junk | 7, "7"},
		{'C', junk | '\'', `'\''`}, {'C', 0x1b, `'\x1b'`}, {'C', 0xdc00, `'\udc00'`}, {'J', 1 << 63, "-9223372036854775808"},
		{'F', junk | uint64(math.Float32bits(0.1)), "0.1"}, {'D', math.Float64bits(9999999), "9999999.0"},
		{'D', math.Float64bits(0.0001), "1.0E-4"}, {'V', 0, "<unavailable>"},
	} {
		if got := Primitive(c.letter, c.bits); string(got) != c.want {
			t.Errorf("%c %#x: got %s, want %s", c.letter, c.bits, got, c.want)
		}
	}
}

func TestDoublesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bits := math.Float64bits(rapid.Float64().Draw(t, "number"))
		if got, err := strconv.ParseFloat(string(Primitive('D', bits)), 64); err != nil || math.Float64bits(got) != bits {
			t.Fatalf("%s reads as %v, %v", Primitive('D', bits), got, err)
		}
	})
}

func TestTypeNames(t *testing.T) {
	for name, want := range map[string]string{"[[I": "int[][]", "[Ljava.util.Map$Entry;": "Map$Entry[]", "I": "I", "a.Long": "Long", "[": "["} {
		if got := shortName(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
