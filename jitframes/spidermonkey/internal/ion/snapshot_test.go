package ion

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"pgregory.net/rapid"
)

var formats = func() (all []*layout.Snapshot) {
	for _, version := range layout.Versions {
		all = append(all, &layout.For(version).Snapshot)
	}
	return all
}()

func decodeAs(l *layout.Snapshot, snapshots, recovers []byte, offset uint32) (*snapshot, error) {
	r := new(target.Reader)
	return decodeSnapshot(r, l, snapshots, recovers, offset), r.Err()
}

func TestMissingFormatIsNamed(t *testing.T) {
	if _, err := decodeAs(&layout.For(999).Snapshot, []byte{0}, []byte{2, 0, 0, 0}, 0); err == nil || !strings.Contains(err.Error(), "lacks js::jit::SnapshotReader") {
		t.Errorf("got %v", err)
	}
}

func TestSnapshotFramesSurviveRecoverInstructions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := rapid.SampledFrom(formats).Draw(t, "version")
		countShift, _ := l.CountShift.Lookup()
		modeBits, _ := l.ModeBits.Lookup()
		operands := func(n int) []uint32 { return rapid.SliceOfN(rapid.Uint32(), n, n).Draw(t, "operands") }
		padding := make([]byte, rapid.IntRange(0, 200).Draw(t, "padding"))
		snapshot := appendUnsigned(slices.Clone(padding), uint32(len(padding))<<6|17)
		var list []byte
		var want []resumePoint
		var count uint32
		for range rapid.IntRange(1, 4).Draw(t, "frames") {
			for _, op := range rapid.SliceOfN(rapid.IntRange(1, len(l.Recovers)-1), 0, 4).Draw(t, "recovers") {
				list = appendUnsigned(list, uint32(op))
				n := int(l.Recovers[op].Operands)
				for _, field := range l.Recovers[op].Payload {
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
			list = appendUnsigned(list, 0, point.offset<<modeBits, uint32(len(point.operands)))
			snapshot = appendUnsigned(snapshot, point.operands...)
			want = append(want, point)
			count++
		}
		recovers := append(appendUnsigned(slices.Clone(padding), count<<countShift), list...)

		got, err := decodeAs(l, snapshot, recovers, uint32(len(padding)))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got.points, cmp.AllowUnexported(resumePoint{}), cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
		if _, err := decodeAs(l, snapshot[:len(snapshot)-1], recovers, uint32(len(padding))); err == nil {
			t.Fatal("a truncated snapshot was accepted")
		}
	})
}

func TestUnknownRecoverInstructionIsNamed(t *testing.T) {
	_, err := decodeAs(formats[1], []byte{0}, appendUnsigned(nil, 1, 999), 0)
	if err == nil || !strings.Contains(err.Error(), "instruction 999") {
		t.Errorf("got %v", err)
	}
}

func TestValuePlaces(t *testing.T) {
	for name, test := range map[string]struct {
		entry []byte
		want  valuePlace
	}{
		"constant":         {appendUnsigned([]byte{0x00}, 300), valuePlace{mode: modeConstant, at: 300}},
		"boxed slot":       {appendSigned([]byte{0x07}, -48), valuePlace{mode: modeBoxedStack, at: -48}},
		"object slot":      {appendSigned([]byte{0x2c}, 200), valuePlace{mode: modeTypedStack | heap.TypeObject, at: 200}},
		"template closure": {appendUnsigned([]byte{0x8b}, 5, 2), valuePlace{mode: modeConstant, at: 2, isTemplate: true, instruction: 5}},
		"register":         {[]byte{0x1c, 3}, valuePlace{mode: modeTypedRegister | heap.TypeObject, at: 3}},
	} {
		got, err := placeOf(append([]byte{1, 0x7f}, test.entry...), 1)
		if got != test.want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, test.want)
		}
	}
}

// FuzzTables feeds the same bytes to every decoder of Ion's tables.
func FuzzTables(f *testing.F) {
	f.Add([]byte{0x31, 0x42, 0x80, 0, 1, 0, 0}, []byte{4, 0, 8, 0}, uint32(0))
	f.Add([]byte{0, 2, 4}, []byte{2, 0, 32, 4}, uint32(0))
	f.Fuzz(func(t *testing.T, first, second []byte, offset uint32) {
		for _, l := range formats {
			if s, err := decodeAs(l, first, second, offset); err == nil && len(s.points) == 0 {
				t.Error("a snapshot without frames")
			}
		}
		if place, err := placeOf(first, offset); err == nil && place.mode == modeConstant && place.at < 0 {
			t.Error("a negative index")
		}
	})
}
