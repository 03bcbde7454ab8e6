package assembly

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

var someID = PDBID{1, 2, 3, 19: 20}

func memoryOf(data []byte) *target.Memory { return FileMemory(bytes.NewReader(data), int64(len(data))) }

func TestNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, word := newWriter(), rapid.StringMatching("[A-Zä<>`|]{1,6}")
		var types, want []string
		for i := range rapid.IntRange(1, 12).Draw(t, "types") {
			name, outer := word.Draw(t, "type"), rapid.IntRange(0, i).Draw(t, "outer")
			if outer == 0 {
				space := rapid.SampledFrom([]string{"", "A.B"}).Draw(t, "namespace")
				if w.addType(space, name); space != "" {
					name = space + "." + name
				}
			} else {
				w.row(nestedClass, w.addType("", name), uint16(outer))
				name = types[outer-1] + "." + name
			}
			types = append(types, name)
			for _, method := range rapid.SliceOfN(word, 0, 3).Draw(t, "methods") {
				w.addMethod(method)
				want = append(want, name+"."+method)
			}
		}
		sorted := uint64(1 << nestedClass)
		if rapid.Bool().Draw(t, "unsorted") {
			slices.Reverse(w.tables[nestedClass])
			sorted = 0
		}
		file, mapped := wrap(w.bytes(sorted), someID, "/src/a.pdb"), rapid.Bool().Draw(t, "mapped")
		if mapped {
			file = slices.Insert(file, sectionStored, make([]byte, sectionMapped-sectionStored)...)
		}
		r := memoryOf(file).Reader()
		image := ReadImage(r, 0, mapped)
		if got := image.Symbols(r); got != (Symbols{ID: someID, Path: "/src/a.pdb"}) {
			t.Fatalf("the symbols are %+v: %v", got, r.Err())
		}
		m := ReadMetadata(r, image.Metadata(r))
		for i, want := range want {
			if got := m.MethodName(r, uint32(i+1)); got != want || r.Err() != nil {
				t.Fatalf("method %d is %q, want %q: %v", i+1, got, want, r.Err())
			}
		}
		if m.MethodName(r, uint32(len(want)+1)); r.Err() == nil {
			t.Fatal("a row beyond the table has a name")
		}
	})
}

func TestTypeNestedInItself(t *testing.T) {
	w := newWriter()
	w.row(nestedClass, w.addType("", "T"), w.addMethod("M"))
	data := w.bytes(0)
	r := memoryOf(data).Reader()
	if name := ReadMetadata(r, SpanOf(0, uint32(len(data)))).MethodName(r, 1); r.Err() == nil {
		t.Errorf("the method is %s", name)
	}
}

func TestLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, paths := newWriter(), []string{"/my src/a.cs", "/my src/b.cs"}
		w.pdb = someID[:]
		w.addDocument(paths[0])
		w.addDocument(paths[1])
		// want has the place of each offset.
		points, current, line, want := packUnsigned(0, 1), 0, 0, []Place(nil)
		last, step := Place{File: paths[0]}, 0
		for i := range rapid.IntRange(1, 10).Draw(t, "points") {
			if i > 0 && rapid.Bool().Draw(t, "moves") {
				current = 1 - current
				points = append(points, packUnsigned(0, current+1)...)
			}
			points = append(points, packUnsigned(step)...)
			if next := rapid.IntRange(0, 1<<20).Draw(t, "line"); next == 0 {
				points = append(points, 0, 0)
			} else {
				if points = append(points, 0, 5); line == 0 {
					points = append(points, packUnsigned(next, 1)...)
				} else {
					points = slices.Concat(points, packSigned(next-line), packSigned(-1))
				}
				line, last = next, Place{paths[current], next}
			}
			step = rapid.IntRange(1, 200).Draw(t, "step")
			want = append(want, slices.Repeat([]Place{last}, step)...)
		}
		w.row(methodLines, uint16(0), w.blob(points))
		data := w.bytes(0)
		pdb, err := ReadPDB(bytes.NewReader(data), int64(len(data)), someID)
		if err != nil {
			t.Fatal(err)
		}
		for first := range want {
			last := min(first+rapid.SampledFrom([]int{0, 150}).Draw(t, "length"), len(want)-1)
			lines := slices.Compact(slices.DeleteFunc(slices.Clone(want[first:last+1]), func(p Place) bool { return p.Line == 0 }))
			got, err := pdb.Place(1, Stretch{first, last})
			if err != nil || len(lines) == 1 && got != lines[0] || len(lines) != 1 && got.Line != 0 || got.File == "" {
				t.Fatalf("%d to %d is at %v, and has %v: %v", first, last, got, lines, err)
			}
		}
	})
}

func smallPDB() []byte {
	w := newWriter()
	w.pdb = someID[:]
	w.row(methodLines, w.addDocument("/a.cs"), w.blob([]byte{0, 0, 0, 5, 7, 1}))
	return w.bytes(0)
}

func embed(pdb []byte) []byte {
	packed := bytes.NewBuffer(pack([]byte("MPDB"), uint32(len(pdb))))
	stream, _ := flate.NewWriter(packed, flate.BestSpeed)
	stream.Write(pdb)
	stream.Close()
	return packed.Bytes()
}

func TestEmbeddedPDB(t *testing.T) {
	packed := embed(smallPDB())
	pdb, err := UnpackPDB(packed, someID)
	if err != nil {
		t.Fatal(err)
	}
	if place, err := pdb.Place(1, Stretch{3, 3}); fmt.Sprint(place, err) != "{/a.cs 7} <nil>" {
		t.Errorf("the place is %v: %v", place, err)
	}
	other := someID
	other[len(other)-1]++
	if _, err := UnpackPDB(packed, other); !errors.Is(err, ErrOtherBuild) {
		t.Errorf("another time stamp gives %v", err)
	}
	if _, err := UnpackPDB(append(pack([]byte("MPDB"), uint32(1<<30)), packed[8:]...), someID); err == nil {
		t.Error("a size of a gigabyte is believed")
	}
}

func FuzzAssembly(f *testing.F) {
	w := newWriter()
	w.addType("N", "Outer")
	w.row(nestedClass, w.addType("", "Inner"), uint16(1))
	w.row(methodPtr, w.addMethod("M"))
	f.Add(wrap(w.bytes(0), someID, "a.pdb"), uint32(1))
	f.Fuzz(func(t *testing.T, data []byte, method uint32) {
		r := memoryOf(data).Reader()
		image := ReadImage(r, 0, false)
		image.Symbols(r)
		m := ReadMetadata(r, image.Metadata(r))
		if m.MatchesReader(data); m.MethodName(r, method) == "" && r.Err() == nil {
			t.Error("a method has neither a name nor an error")
		}
	})
}

func FuzzPDB(f *testing.F) {
	f.Add(smallPDB(), uint32(1), 3)
	f.Add(embed(smallPDB()), uint32(1), 3)
	f.Fuzz(func(t *testing.T, data []byte, method uint32, offset int) {
		pdb, err := UnpackPDB(data, someID)
		if err != nil {
			pdb, err = ReadPDB(bytes.NewReader(data), int64(len(data)), someID)
		}
		if err != nil {
			return
		}
		if place, err := pdb.Place(method, Stretch{offset / 2, offset}); place.Line < 0 || err != nil && place != (Place{}) {
			t.Errorf("the place is %v: %v", place, err)
		}
	})
}
