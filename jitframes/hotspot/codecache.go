package hotspot

import "fmt"

const (
	// maxHeaps is more than the three of a segmented code cache.
	maxHeaps = 16
	// freeSegment marks a segment of no block in a heap's segment map.
	freeSegment = 0xff
	// maxHops bounds the search for a block's start. A hop goes back by up to 254 segments.
	maxHops = 1 << 16
)

// A codeHeap is one part of the code cache. It is cut into segments, and a map
// has a byte for each, which tells how far to hop back towards its block's start.
type codeHeap struct {
	segmentMap addr
	log2Size   uint8
}

func (r *runtime) readCodeHeaps() *index[codeHeap] {
	in, heaps := r.reader(), new(index[codeHeap])
	list := in.Pointer(0, "CodeCache::_heaps")
	for i := range min(in.Int(list, in.FirstOf("GrowableArrayBase::_len", "GenericGrowableArray::_len")), maxHeaps) {
		heap := in.Word(in.Pointer(list, "GrowableArray<int>::_data").Add(i * wordSize))
		memory := in.At(heap, "CodeHeap::_memory")
		heaps.Add(in.Pointer(memory, "VirtualSpace::_low"), in.Pointer(memory, "VirtualSpace::_high"), codeHeap{
			segmentMap: in.Pointer(in.At(heap, "CodeHeap::_segmap"), "VirtualSpace::_low"),
			log2Size:   uint8(in.Int(heap, "CodeHeap::_log2_segment_size")),
		})
	}
	heaps.err = in.Err()
	return heaps
}

// blobAt finds the blob whose code holds pc.
func (r *runtime) blobAt(pc addr) (*blob, error) {
	heaps := r.codeHeaps.Get(r.mem, r.readCodeHeaps)
	if heaps.err != nil {
		return nil, fmt.Errorf("the JVM's code cache cannot be read: %w", heaps.err)
	}
	if heap, found := heaps.Find(pc); found {
		block, err := r.blockAt(heap.Value, heap.Start, pc)
		if err != nil {
			return nil, err
		}
		b := r.blobs.Get(r.mem, block, func() *blob { return r.readBlob(block) })
		if b.err != nil {
			return nil, fmt.Errorf("the JVM's code at %v cannot be read: %w", pc, b.err)
		}
		if b.code.Contains(pc) {
			return b, nil
		}
	}
	return nil, errNoCode(pc)
}

// blobName is empty outside the code cache.
func (r *runtime) blobName(pc addr) string {
	if b, err := r.blobAt(pc); err == nil {
		return b.name
	}
	return ""
}

func errNoCode(pc addr) error {
	return fmt.Errorf("the JVM's code cache has no code at %v (corrupt stack?)", pc)
}

func (r *runtime) blockAt(h codeHeap, start, pc addr) (addr, error) {
	segment := (pc - start) >> h.log2Size
	for range maxHops {
		hop, err := r.mem.Uint(h.segmentMap+segment, 1)
		if err != nil || hop == 0 {
			return start + segment<<h.log2Size, err
		}
		if hop == freeSegment || addr(hop) > segment {
			break
		}
		segment -= addr(hop)
	}
	return 0, errNoCode(pc)
}
