package spidermonkey

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func TestSnapshotFramesSurviveRecoverInstructions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := []*snapshotLayout{&snapshot78, &snapshot102, &snapshot115, &snapshot140, &snapshot153}[rapid.IntRange(0, 4).Draw(t, "version")]
		operands := func(n int) []uint32 { return rapid.SliceOfN(rapid.Uint32(), n, n).Draw(t, "operands") }
		padding := make([]byte, rapid.IntRange(0, 200).Draw(t, "padding"))
		snapshot := appendUnsigned(slices.Clone(padding), uint32(len(padding))<<6|17)
		var list []byte
		var want []resumePoint
		var count uint32
		for range rapid.IntRange(1, 4).Draw(t, "frames") {
			for _, op := range rapid.SliceOfN(rapid.IntRange(1, len(l.recovers)-1), 0, 4).Draw(t, "recovers") {
				list = appendUnsigned(list, uint32(op))
				n := int(l.recovers[op].operands)
				for _, field := range l.recovers[op].payload {
					value := rapid.IntRange(0, 200).Draw(t, "field")
					if field == 'b' {
						list = append(list, byte(value))
					} else if field == 's' {
						list = appendSigned(list, int64(-value))
					} else if list = appendUnsigned(list, uint32(value)); field == 'n' {
						n += value
					}
				}
				snapshot = appendUnsigned(snapshot, operands(n)...)
				count++
			}
			point := resumePoint{
				offset:   rapid.Uint32Range(0, 1<<27).Draw(t, "offset"),
				operands: operands(rapid.IntRange(0, 9).Draw(t, "slots")),
			}
			list = appendUnsigned(list, 0, point.offset<<l.modeBits, uint32(len(point.operands)))
			snapshot = appendUnsigned(snapshot, point.operands...)
			want = append(want, point)
			count++
		}
		recovers := append(appendUnsigned(slices.Clone(padding), count<<l.countShift), list...)

		got, err := l.decode(snapshot, recovers, uint32(len(padding)))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got.points, cmp.AllowUnexported(resumePoint{}), cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
		if _, err := l.decode(snapshot[:len(snapshot)-1], recovers, uint32(len(padding))); err == nil {
			t.Fatal("a truncated snapshot was accepted")
		}
	})
}

func TestUnknownRecoverInstructionIsNamed(t *testing.T) {
	_, err := layout102.snapshot.decode([]byte{0}, appendUnsigned(nil, 1, 999), 0)
	if err == nil || !strings.Contains(err.Error(), "instruction 999") {
		t.Errorf("got %v", err)
	}
}

func TestValuePlaces(t *testing.T) {
	for name, test := range map[string]struct {
		entry []byte
		want  valuePlace
	}{
		"constant":         {appendUnsigned([]byte{0x00}, 300), valuePlace{modeConstant, 300}},
		"boxed slot":       {appendSigned([]byte{0x07}, -48), valuePlace{modeBoxedStack, -48}},
		"object slot":      {appendSigned([]byte{0x2c}, 200), valuePlace{modeTypedStack | typeObject, 200}},
		"template closure": {appendUnsigned([]byte{0x8b}, 5, 2), valuePlace{modeConstant, 2}},
		"register":         {[]byte{0x1c, 3}, valuePlace{modeTypedRegister | typeObject, 3}},
	} {
		got, err := placeOf(append([]byte{1, 0x7f}, test.entry...), 1)
		if got != test.want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, test.want)
		}
	}
}

// FuzzTables feeds the same bytes to every decoder of the engine's tables.
func FuzzTables(f *testing.F) {
	f.Add([]byte{0x31, 0x42, 0x80, 0, 1, 0, 0}, []byte{4, 0, 8, 0}, uint32(0))
	f.Add([]byte{0, 2, 4}, []byte{2, 0, 32, 4}, uint32(0))
	f.Fuzz(func(t *testing.T, first, second []byte, offset uint32) {
		for _, l := range layouts {
			if table, err := l.notes.decode(first, 1); err == nil && table.lineAt(offset) < 0 {
				t.Error("a negative line")
			}
			if s, err := l.snapshot.decode(first, second, offset); err == nil && len(s.points) == 0 {
				t.Error("a snapshot without frames")
			}
		}
		if place, err := placeOf(first, offset); err == nil && place.mode == modeConstant && place.at < 0 {
			t.Error("a negative index")
		}
	})
}
