package heap

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm/vmtest"
)

const optionalFlags = 0b10101

var jdk21 = &vm.Tables{Major: 21}

func TestFieldStreamsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		declared, injected := rapid.Uint32Max(8).Draw(t, "declared"), rapid.Uint32Max(2).Draw(t, "injected")
		data, number := vmtest.Compress(nil, 21, declared, injected), func() uint32 { return rapid.Uint32().Draw(t, "number") }
		var want []fieldRecord
		for i := range declared + injected {
			field, flags := fieldRecord{number(), number(), number(), number(), i >= declared}, number()
			data, want = vmtest.Compress(data, 21, field.name, field.descriptor, field.offset, field.access, flags), append(want, field)
			for _, flag := range []uint32{1, 4, 16} {
				if flags&flag != 0 {
					data = vmtest.Compress(data, 21, number())
				}
			}
		}
		stream := jdk21.Compressed(data)
		if got := parseFieldStream(&stream, optionalFlags); !slices.Equal(got, want) || stream.Failed() || stream.More() {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzFieldStream(f *testing.F) {
	f.Add(vmtest.Compress(nil, 21, 1, 0, 5, 6, 12, 1, 4, 9))
	f.Fuzz(func(t *testing.T, data []byte) {
		if stream := jdk21.Compressed(data); len(parseFieldStream(&stream, optionalFlags)) > len(data) {
			t.Fatal("there are more fields than bytes")
		}
	})
}
