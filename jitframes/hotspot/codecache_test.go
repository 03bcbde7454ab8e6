package hotspot

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestBlobAtFindsTheBlobOrNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := newFakeJVM()
		var blobs []span
		for i, segments := range rapid.SliceOfN(rapid.IntRange(3, 600), 1, 3).Draw(t, "segments") {
			j.segments += rapid.IntRange(0, 2).Draw(t, "gap")
			_, code := j.addBlob("stub", segments, addr(i))
			blobs = append(blobs, code)
		}
		r := j.runtime()
		pcs := rapid.SliceOf(rapid.Custom(func(t *rapid.T) addr {
			return fakeCode + addr(rapid.IntRange(0, j.segments<<fakeLog2Segment).Draw(t, "offset"))
		})).Draw(t, "pcs")
		for _, code := range blobs {
			pcs = append(pcs, code.Start-1, code.Start, code.End-1, code.End)
		}
		for _, pc := range pcs {
			want := slices.IndexFunc(blobs, func(code span) bool { return code.Contains(pc) })
			b, err := r.blobAt(pc)
			if (err != nil) != (want < 0) || err == nil && (b.code != blobs[want] || b.frameSize != addr(want)*wordSize) {
				t.Fatalf("at %v got %+v, %v; want number %d of %v", pc, b, err, want, blobs)
			}
		}
	})
}

func TestFreedBlobIsNoCode(t *testing.T) {
	j := newFakeJVM()
	_, code := j.addBlob("stub", 3, 2)
	j.put(fakeCode, 0)
	if b, err := j.runtime().blobAt(code.Start); err == nil {
		t.Errorf("got %+v", b)
	}
}

func FuzzBlobAt(f *testing.F) {
	f.Add(uint16(0), []byte{}, uint16(100))
	f.Add(uint16(fakeMap-fakeData), []byte{1, 1, 254}, uint16(200))
	f.Add(uint16(48), []byte{200}, uint16(200))                // the size of a segment
	f.Add(uint16(64), []byte{255, 255, 255, 127}, uint16(200)) // the number of heaps
	f.Fuzz(func(t *testing.T, at uint16, damage []byte, offset uint16) {
		j := newFakeJVM()
		j.addBlob("stub", 300, 4)
		r := j.runtime()
		copy(j.bytes[at:], damage)
		r.mem.Invalidate()
		pc := fakeCode + addr(offset)
		if b, err := r.blobAt(pc); err == nil && !b.code.Contains(pc) {
			t.Errorf("%+v does not hold %v", b, pc)
		}
	})
}
