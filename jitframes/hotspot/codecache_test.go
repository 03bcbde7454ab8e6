package hotspot

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestBlobAtFindsTheBlobOrNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j, next := newFakeJVM(), 0
		var blobs []span
		for i, segments := range rapid.SliceOfN(rapid.IntRange(1, 600), 1, 3).Draw(t, "segments") {
			next += rapid.IntRange(0, 2).Draw(t, "gap")
			blobs = append(blobs, j.addBlob(next, segments, addr(i)))
			next += segments
		}
		r := j.runtime()
		pcs := rapid.SliceOf(rapid.Custom(func(t *rapid.T) addr {
			return fakeCode + addr(rapid.IntRange(0, next<<fakeLog2Segment).Draw(t, "offset"))
		})).Draw(t, "pcs")
		for _, code := range blobs {
			pcs = append(pcs, code.start-1, code.start, code.end-1, code.end)
		}
		for _, pc := range pcs {
			want := slices.IndexFunc(blobs, func(code span) bool { return code.contains(pc) })
			b, err := r.blobAt(pc)
			if (err != nil) != (want < 0) || err == nil && (b.code != blobs[want] || b.frameSize != addr(want)*wordSize) {
				t.Fatalf("at %v got %+v, %v; want number %d of %v", pc, b, err, want, blobs)
			}
		}
	})
}

func TestFreedBlobIsNoCode(t *testing.T) {
	j := newFakeJVM()
	code := j.addBlob(0, 1, 2)
	j.put(fakeCode, 0)
	if b, err := j.runtime().blobAt(code.start); err == nil {
		t.Errorf("got %+v", b)
	}
}

func TestBlobOutlivesAMissingFrameSize(t *testing.T) {
	const name = "CodeBlob::_frame_size"
	j := newFakeJVM()
	code := j.addBlob(0, 1, 2)
	delete(j.tables.fields, name)
	if b, err := j.runtime().blobAt(code.start); err != nil || b.name != "stub" || b.frameSize != 0 || !j.tables.missed[name] {
		t.Errorf("got %+v, %v, and missed %v", b, err, j.tables.missed)
	}
}

func FuzzBlobAt(f *testing.F) {
	f.Add(uint16(0), []byte{}, uint16(100))
	f.Add(uint16(fakeMap-fakeBase), []byte{1, 1, 254}, uint16(100))
	f.Add(uint16(fakeHeap-fakeBase+32), []byte{200}, uint16(100))
	f.Add(uint16(fakeList-fakeBase), []byte{255, 255, 255, 127}, uint16(100))
	f.Fuzz(func(t *testing.T, at uint16, damage []byte, offset uint16) {
		j := newFakeJVM()
		j.addBlob(0, 300, 4)
		copy(j.bytes[at:], damage)
		pc := fakeCode + addr(offset)
		if b, err := j.runtime().blobAt(pc); err == nil && !b.code.contains(pc) {
			t.Errorf("%+v does not hold %v", b, pc)
		}
	})
}
