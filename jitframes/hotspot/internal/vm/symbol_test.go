package vm

import (
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestModifiedUTF8ReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text")
		var data []byte
		for _, unit := range utf16.Encode([]rune(want)) {
			switch {
			case unit > 0 && unit < 0x80:
				data = append(data, byte(unit))
			case unit < 0x800:
				data = append(data, 0xc0|byte(unit>>6), 0x80|byte(unit&0x3f))
			default:
				data = append(data, 0xe0|byte(unit>>12), 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
			}
		}
		if got := modifiedUTF8(data); got != want {
			t.Fatalf("% x gives %q", data, got)
		}
	})
}

func FuzzModifiedUTF8(f *testing.F) {
	f.Add([]byte("a\xc0\x80\xed\xa0\xb5\xed\xb1\xa5\xe2"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := modifiedUTF8(data); !utf8.ValidString(text) {
			t.Fatalf("%q is not UTF-8", text)
		}
	})
}

func TestClassNamesAreJavas(t *testing.T) {
	for internal, want := range map[string]string{
		"java/util/Map$Entry":                   "java.util.Map$Entry",
		"app/Main$$Lambda$5+0x00007f3c38000c00": "app.Main$$Lambda$5/0x00007f3c38000c00",
		"app/a+b":                               "app.a+b",
	} {
		if got := className(internal); got != want {
			t.Errorf("%s gives %s, want %s", internal, got, want)
		}
	}
}
