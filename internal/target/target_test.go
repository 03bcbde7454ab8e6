package target

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// memoryOf maps image at address zero.
func memoryOf(image []byte) *Memory {
	return NewMemory(func(p []byte, addr Addr) error {
		_, err := bytes.NewReader(image).ReadAt(p, int64(addr))
		return err
	})
}

func TestCachedReadsEqualDirectOnes(t *testing.T) {
	image := make([]byte, 3*PageSize+100) // ends in mid-page, as a cut core may
	for i := range image {
		image[i] = byte(i * i >> 3)
	}
	mem := memoryOf(image)
	rapid.Check(t, func(t *rapid.T) {
		addr := rapid.IntRange(0, 4).Draw(t, "page")*PageSize + rapid.IntRange(-120, 120).Draw(t, "offset")
		size := rapid.IntRange(1, 2*PageSize).Draw(t, "size")
		got, err := mem.Bytes(Addr(addr), size)
		if addr < 0 || addr+size > len(image) {
			if failure := new(ReadError); !errors.As(err, &failure) || failure.Addr != Addr(addr) {
				t.Fatalf("a read outside the image gave %v", err)
			}
		} else if err != nil || !bytes.Equal(got, image[addr:addr+size]) {
			t.Fatalf("wrong bytes (%v)", err)
		}
	})
}

func TestInvalidateDropsPagesAndDerivedValues(t *testing.T) {
	image := make([]byte, PageSize)
	mem := memoryOf(image)
	var cache Cache[string, uint8]
	first := func() uint8 { return cache.Get(mem, "first", func() uint8 { return mem.Reader().U8(0) }) }
	first()
	image[0] = 7
	if got := first(); got != 0 {
		t.Errorf("got %d from the cache, want 0", got)
	}
	mem.Invalidate()
	if got := first(); got != 7 {
		t.Errorf("got %d after Invalidate, want 7", got)
	}
}

func TestCString(t *testing.T) {
	image := bytes.Repeat([]byte{'x'}, 2*PageSize)
	copy(image[PageSize-2:], "page\x00")
	r := memoryOf(image).Reader()
	if got := r.CString(PageSize-2, 4); got != "page" || r.Err() != nil {
		t.Errorf("across pages: %q, %v", got, r.Err())
	}
	if got := r.CString(0, 100); got != "" || r.Err() == nil || r.U8(0) != 0 {
		t.Errorf("past the limit: %q, %v", got, r.Err())
	}
}

func TestProcMappings(t *testing.T) {
	dir := t.TempDir()
	maps := "1000-2000 r-xp 00003000 08:01 42     /opt/my app (deleted)\n" +
		"2000-3000 rw-p 00000000 00:00 0      [heap]\n" +
		"3000-4000 rwxp 00000000 00:00 0 \n" +
		"4000-5000 r-xp 00000000 00:00 0      [vdso]\n"
	if err := os.WriteFile(filepath.Join(dir, "maps"), []byte(maps), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := ProcDir(dir).Mappings()
	want := []Mapping{
		{Start: 0x1000, End: 0x2000, Offset: 0x3000, Path: "/opt/my app", Executable: true},
		{Start: 0x2000, End: 0x3000},
		{Start: 0x3000, End: 0x4000, Executable: true},
		{Start: 0x4000, End: 0x5000, Path: VDSO, Executable: true},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func sampleNote(owner string, kind uint32, data string) []byte {
	note, _ := binary.Append(nil, binary.LittleEndian, []uint32{uint32(len(owner) + 1), uint32(len(data)), kind})
	for _, part := range []string{owner + "\x00", data} {
		note = append(append(note, part...), make([]byte, -len(part)&3)...)
	}
	return note
}

func TestNotesStopAtACutRecord(t *testing.T) {
	whole := slices.Concat(sampleNote("CORE", 1, "abcde"), sampleNote("GNU", 3, "id"))
	got := slices.Collect(Notes(append(whole, sampleNote("LINUX", 2, "cut off")[:22]...), 4))
	if diff := cmp.Diff([]Note{{"CORE", 1, []byte("abcde")}, {"GNU", 3, []byte("id")}}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzNotes(f *testing.F) {
	f.Add(sampleNote("CORE", 1, "abcde"), uint64(4))
	f.Fuzz(func(t *testing.T, data []byte, align uint64) {
		total := 0
		for note := range Notes(data, align) {
			total += len(note.Owner) + len(note.Data)
		}
		if total > len(data) {
			t.Errorf("%d bytes of notes came from %d", total, len(data))
		}
	})
}

func TestListIsBounded(t *testing.T) {
	// Each node is one word, which leads to the next.
	for name, test := range map[string]struct {
		words []Addr
		nodes []Addr
		fails bool
	}{
		"whole":    {[]Addr{0, 16, 0}, []Addr{8, 16}, false},
		"a ring":   {[]Addr{0, 16, 8}, []Addr{8, 16}, true},
		"too long": {[]Addr{0, 16, 24, 32, 0}, []Addr{8, 16, 24}, true},
		"cut":      {[]Addr{0, 0x1000}, []Addr{8, 0x1000}, true},
	} {
		data, _ := binary.Append(nil, binary.LittleEndian, test.words)
		r := NewMemory(func(p []byte, at Addr) error {
			_, err := bytes.NewReader(data).ReadAt(p, int64(at))
			return err
		}).Reader()
		if got := slices.Collect(r.List(8, 0, 3)); !slices.Equal(got, test.nodes) || (r.Err() != nil) != test.fails {
			t.Errorf("%s: got %v and %v", name, got, r.Err())
		}
	}
}
