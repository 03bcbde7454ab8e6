package beam

import (
	"encoding/binary"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

// A listedRange is one record of an image.
type listedRange struct {
	name       string
	start, end uint32
	files      []string // one for each line
}

// imageOf writes the emulator's structures, with the padding that C gives them.
func imageOf(base target.Addr, ranges ...listedRange) []byte {
	le := binary.LittleEndian
	named := func(image []byte, name string, padding int) []byte {
		image = append(le.AppendUint16(image, uint16(len(name)+1)), name...)
		return append(image, make([]byte, 1+padding)...)
	}
	image := le.AppendUint64(le.AppendUint64(nil, moduleImage), uint64(base))
	image = named(le.AppendUint32(le.AppendUint32(image, uint32(len(ranges))), ranges[len(ranges)-1].end), "module", 6)
	for _, r := range ranges {
		image = named(le.AppendUint32(le.AppendUint32(le.AppendUint32(image, r.start), r.end), uint32(len(r.files))), r.name, 2)
		for _, file := range r.files {
			image = named(le.AppendUint64(image, 0), file, 2)
		}
	}
	return image
}

// functionRanges are those of a function whose body starts 48 bytes after its record.
func functionRanges(name string, start, end uint32, files ...string) []listedRange {
	return []listedRange{{name + "-CodeInfoPrologue", start, start + 48, nil}, {name, start + 48, end, files}}
}

func TestPlacesAreReadBack(t *testing.T) {
	const base, size = 0x10000, 100
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`'[a-zλ:-]{1,9}'`), 1, 8).Draw(t, "names")
		ranges := []listedRange{{"m::codeHeader", 0, size, nil}}
		for i, name := range names {
			files := rapid.SliceOfN(rapid.StringN(0, 9, 40), 0, 3).Draw(t, "files")
			ranges = append(ranges, functionRanges(fmt.Sprintf("m:%s/1", name), uint32(i+1)*size, uint32(i+2)*size, files...)...)
		}
		image, m := imageOf(base, ranges...), &module{base: base}
		if err := m.readPlaces(image); err != nil {
			t.Fatal(err)
		}
		for i, name := range names {
			start := base + target.Addr(i+1)*size
			found, _ := m.places.Find(start + target.Addr(rapid.IntRange(0, size-1).Draw(t, "offset")))
			if got := found.Value; got.kind != function || string(got.name) != "m:"+name+"/1" || got.index != i || got.start != start || got.body != start+48 {
				t.Fatalf("function %d is %+v", i, got)
			}
		}
		cut := &module{base: base}
		if kept := rapid.IntRange(0, len(image)-9).Draw(t, "kept"); cut.readPlaces(image[:kept]) == nil || cut.places.Len() != 0 {
			t.Fatalf("%d of %d bytes pass for an image", kept, len(image))
		}
	})
}

func TestKindsOfPlaces(t *testing.T) {
	for want, ranges := range map[placeKind][]listedRange{
		schedulerLoop: {{"global::process_main", 0, 99, nil}},
		fragment:      {{"global::plus_body_shared", 0, 99, nil}},
		trampoline:    {{"global::codeHeader", 0, 99, nil}}, // of kernel's module global
		function:      functionRanges("global:sync/0", 0, 99),
		stub:          functionRanges("erts_beamasm:return_trace/0", 0, 99),
		exitStub:      functionRanges("erts_beamasm:normal_exit/0", 0, 99),
	} {
		m := &module{base: 0x1000}
		if err := m.readPlaces(imageOf(m.base, ranges...)); err != nil {
			t.Fatal(err)
		}
		if found, _ := m.places.Find(m.base + 50); found.Value.kind != want {
			t.Errorf("%s is of kind %d, want %d", ranges[0].name, found.Value.kind, want)
		}
	}
}

func FuzzPlaces(f *testing.F) {
	f.Add(imageOf(0x1000, functionRanges("m:f/0", 0, 99, "m.erl", "m.hrl")...))
	f.Add(imageOf(0x1000, listedRange{"global::process_main", 0, 9, nil}, listedRange{"m::codeFooter", 9, 20, nil}))
	f.Fuzz(func(t *testing.T, image []byte) {
		m := &module{base: 0x1000}
		if err := m.readPlaces(image); err != nil && m.places.Len() != 0 || m.places.Len() > len(image) {
			t.Fatalf("%d places from %d bytes, with %v", m.places.Len(), len(image), err)
		}
	})
}
