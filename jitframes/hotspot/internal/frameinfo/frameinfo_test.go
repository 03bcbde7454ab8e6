package frameinfo

import (
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm/vmtest"
)

// These are JDK 21's, but for the place of the static stack0, which is the data's first word.
var entries = map[string]int{
	"Location::TYPE_MASK": 15, "Location::WHERE_MASK": 16, "Location::OFFSET_SHIFT": 5, "Location::invalid": 0, "Location::normal": 1,
	"Location::oop": 2, "Location::int_in_long": 3, "Location::lng": 4, "Location::dbl": 6, "Location::narrowoop": 9,
	"OopMapValue::type_mask_in_place": 3, "OopMapValue::register_shift": 2, "OopMapValue::oop_value": 0,
	"OopMapValue::callee_saved_value": 2, "OopMapValue::derived_oop_value": 3,
	"ImmutableOopMap": 4, "ImmutableOopMap::_count": 0, "VMRegImpl::stack0": int(vmtest.Base),
}

func zigzag(n uint32) uint32 { return n<<1 ^ uint32(int32(n)>>31) }

func TestValuesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		major, count := rapid.SampledFrom([]int{17, 21}).Draw(t, "major"), rapid.IntRange(0, 20).Draw(t, "count")
		integers, want := []uint32{uint32(count)}, []Value{}
		for range count {
			n := rapid.Uint64().Draw(t, "number")
			low, high, small := uint32(n), uint32(n>>32), uint32(n)>>8
			type form struct {
				Value
				integers []uint32
			}
			one := rapid.SampledFrom([]form{
				{Value{Int, Constant, uint64(low)}, []uint32{1, zigzag(low)}},
				{Value{Reference, Constant, uint64(low)}, []uint32{2, low}},
				{Value{Wide, Constant, n}, []uint32{3, zigzag(low), zigzag(high)}},
				{Value{Wide, Constant, n}, []uint32{4, bits.Reverse32(high), bits.Reverse32(low)}},
				{Value{Form: Dissolved}, []uint32{6, low}},
				{Value{Dead, Stack, 0}, []uint32{0, 0}},
				{Value{NarrowReference, Stack, 4 * uint64(small)}, []uint32{0, small<<5 | 9}},
				{Value{Wide, Register, uint64(small)}, []uint32{0, small<<5 | 16 | 4}},
				{Value{Unknown, Register, uint64(small)}, []uint32{0, small<<5 | 16 | 5}},
			}).Draw(t, "form")
			integers, want = append(integers, one.integers...), append(want, one.Value)
		}
		in := vmtest.Reader(major, entries, vmtest.Compress(nil, major, integers...))
		if got := ReadFormat(in).Values(in, vmtest.Base, count); !slices.Equal(got, want) || in.Err() != nil {
			t.Fatalf("got %v, %v; want %v", got, in.Err(), want)
		}
		if ReadFormat(in).Values(in, vmtest.Base, count+1); count > 0 && in.Err() == nil {
			t.Fatal("a list for another method is accepted")
		}
	})
}

func TestOopMap(t *testing.T) {
	const firstSlot = 100
	data := vmtest.Compress([]byte{firstSlot, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0}, 21,
		(firstSlot+6)<<2, (firstSlot+8)<<2|3, 7, 10<<2, (firstSlot+4)<<2|2, 10, (firstSlot+2)<<2)
	in := vmtest.Reader(21, entries, data)
	got := ReadOopMap(in, vmtest.Base+8)
	if in.Err() != nil || !slices.Equal(got.References, []target.Addr{8, 24}) || len(got.Saved) != 1 || got.Saved[10] != 16 {
		t.Errorf("got %v, %v", got, in.Err())
	}
}

func FuzzFrameInfo(f *testing.F) {
	f.Add(vmtest.Compress(nil, 21, 2, 1, 5, 0, 34), uint8(21), uint16(2))
	f.Fuzz(func(t *testing.T, data []byte, major uint8, slots uint16) {
		in := vmtest.Reader(int(major), entries, data)
		if values := ReadFormat(in).Values(in, vmtest.Base, int(slots)); len(values) != 0 && len(values) != int(slots) {
			t.Fatalf("%d values for %d slots", len(values), slots)
		}
		in.Reset()
		ReadOopMap(in, vmtest.Base)
	})
}
