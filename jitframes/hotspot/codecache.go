package hotspot

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	// maxHeaps is more than the three of a segmented code cache.
	maxHeaps = 16
	// freeSegment marks a segment of no block in a heap's segment map.
	freeSegment = 0xff
	// maxHops bounds the search for a block's start. A hop goes back by up to 254 segments.
	maxHops = 1 << 16
)

type span struct{ start, end addr }

func (s span) contains(at addr) bool { return s.start <= at && at < s.end }

// A codeHeap is one part of the code cache. It is cut into segments, and a map
// has a byte for each, which tells how far to hop back towards its block's start.
type codeHeap struct {
	span
	segmentMap addr
	log2Size   uint8
}

// A codeCache is the state of the JVM's generated code at one stop.
type codeCache struct {
	heaps       []codeHeap
	interpreter span
	// callStubReturn is the return address of every call from C++ to Java.
	callStubReturn addr
	err            error
}

func (r *runtime) codeCache() *codeCache {
	return r.cache.Get(r.mem, func() *codeCache {
		// Where one of these two cannot be read it is zero, and only the frames that need it are lost.
		c := &codeCache{callStubReturn: r.reader().pointer(0, "StubRoutines::_call_stub_return_address")}
		in := r.reader()
		queue := in.pointer(0, "AbstractInterpreter::_code")
		start := in.pointer(queue, "StubQueue::_stub_buffer")
		c.interpreter = span{start, start.Add(in.int(queue, "StubQueue::_buffer_limit"))}

		in = r.reader()
		list := in.pointer(0, "CodeCache::_heaps")
		heaps := in.pointer(list, "GrowableArray<int>::_data")
		for i := range min(in.int(list, in.firstOf("GrowableArrayBase::_len", "GenericGrowableArray::_len")), maxHeaps) {
			heap := in.Word(heaps.Add(i * wordSize))
			memory := in.at(heap, "CodeHeap::_memory")
			c.heaps = append(c.heaps, codeHeap{
				span:       span{in.pointer(memory, "VirtualSpace::_low"), in.pointer(memory, "VirtualSpace::_high")},
				segmentMap: in.pointer(in.at(heap, "CodeHeap::_segmap"), "VirtualSpace::_low"),
				log2Size:   uint8(in.int(heap, "CodeHeap::_log2_segment_size")),
			})
		}
		c.err = in.Err()
		return c
	})
}

// blobAt finds the blob whose code holds pc.
func (r *runtime) blobAt(pc addr) (*blob, error) {
	cache := r.codeCache()
	if cache.err != nil {
		return nil, fmt.Errorf("the JVM's code cache cannot be read: %w", cache.err)
	}
	for _, heap := range cache.heaps {
		if !heap.contains(pc) {
			continue
		}
		block, err := heap.blockAt(r.mem, pc)
		if err != nil {
			return nil, err
		}
		b := r.blobs.Get(r.mem, block, func() *blob { return r.readBlob(block) })
		if b.err != nil {
			return nil, fmt.Errorf("the JVM's code at %v cannot be read: %w", pc, b.err)
		}
		if b.code.contains(pc) {
			return b, nil
		}
	}
	return nil, errNoCode(pc)
}

func errNoCode(pc addr) error {
	return fmt.Errorf("the JVM's code cache has no code at %v (corrupt stack?)", pc)
}

func (h codeHeap) blockAt(mem *target.Memory, pc addr) (addr, error) {
	segment := (pc - h.start) >> h.log2Size
	for range maxHops {
		hop, err := mem.Uint(h.segmentMap+segment, 1)
		switch {
		case err != nil:
			return 0, err
		case hop == 0:
			return h.start + segment<<h.log2Size, nil
		case hop == freeSegment || addr(hop) > segment:
			return 0, errNoCode(pc)
		}
		segment -= addr(hop)
	}
	return 0, errNoCode(pc)
}
