package heap

import (
	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// Each of ZGC's generations has a table with a ZForwarding for each page that
// its last collection chose to empty. That is a hash table of where objects went.
const (
	// An entry of a forwarding has a bit that says it is used, the new offset, and the old index.
	entryOffsetShift, entryIndexShift = 1, 46
	// maxHeapRecordSize is far above the size of the class ZHeap.
	maxHeapRecordSize = 1 << 20
)

// The values of ZGenerationId. A collector without generations has only the first.
const (
	youngGeneration = iota
	oldGeneration
	generationCount
)

var generationNames = [generationCount]string{"ZHeap::_young", "ZHeap::_old"}

// forwardings says how to read the tables of moved objects.
type forwardings struct {
	// tables has, for each generation, an array with a ZForwarding or null for each granule. pages has a ZPage or null.
	tables       [generationCount]addr
	pages        addr
	granuleShift int64
	// Offsets in a ZForwarding, and in a ZPage.
	start, alignment, length, users, entries, top addr
	err                                           error
}

func readForwardings(in vm.Reader, c *colours) *forwardings {
	z := c.prefix
	heap := in.At(in.Pointer(0, "Universe::_collectedHeap"), z+"CollectedHeap::_heap")
	allocator, pages := in.At(heap, z+"Heap::_page_allocator"), in.At(heap, z+"Heap::_page_table")
	f := &forwardings{
		pages:        in.Pointer(in.At(pages, z+"PageTable::_map"), z+"GranuleMapForPageTable::_map"),
		granuleShift: in.Constant(z+"GranuleSizeShift") & 63,
		start:        in.At(in.At(0, z+"Forwarding::_virtual"), z+"VirtualMemory::_start"),
		alignment:    in.At(0, z+"Forwarding::_object_alignment_shift"),
		length:       in.At(in.At(0, z+"Forwarding::_entries"), z+"AttachedArrayForForwarding::_length"),
		users:        in.At(0, z+"Forwarding::_ref_count"),
		entries:      in.SizeOf(z + "Forwarding"),
		top:          in.At(0, z+"Page::_top"),
	}
	tableAt := func(at addr) addr {
		return in.Pointer(in.At(at, z+"ForwardingTable::_map"), z+"GranuleMapForForwarding::_map")
	}
	if !c.generational {
		f.tables[youngGeneration] = tableAt(in.At(heap, z+"Heap::_forwarding_table"))
		f.err = in.Err()
		return f
	}
	// The JVM does not describe the generations. Each starts with its id, pointers to two other parts of the heap, and its table.
	found := 0
	for at, end := heap, heap+min(in.SizeOf("ZHeap"), maxHeapRecordSize); at+3*wordSize < end && in.Err() == nil; at += wordSize {
		if id := in.U8(at); id < generationCount && in.Word(at+wordSize) == allocator && in.Word(at+2*wordSize) == pages {
			f.tables[id] = tableAt(at + 3*wordSize)
			in.Need(generationNames[id], layout.Probe.Gives(int(at-heap)))
			found++
		}
	}
	if found != generationCount || f.tables[youngGeneration] == 0 || f.tables[oldGeneration] == 0 {
		in.Failf("ZGC's tables of moved objects were not found")
	}
	f.err = in.Err()
	return f
}

func (h Reader) forwardings() *forwardings {
	f := h.heap.forwardings.Get(h.heap.mem, func() *forwardings { return readForwardings(h.heap.vmReader(), h.colours) })
	h.Fail(f.err)
	return f
}

// forwardingOf returns zero unless the generation has chosen to empty the page with this offset.
func (h Reader) forwardingOf(generation int, offset addr) addr {
	f := h.forwardings()
	return h.Word(f.tables[generation] + offset>>f.granuleShift*wordSize)
}

// isBeingEmptied reports whether the page of a forwarding is still the old one, and is not being compacted in place.
func (h Reader) isBeingEmptied(forwarding addr) bool {
	return h.I32(forwarding+h.forwardings().users) > 0
}

// isAllocated reports whether an object may lie at an offset now.
func (h Reader) isAllocated(offset addr) bool {
	f := h.forwardings()
	page := h.Word(f.pages + offset>>f.granuleShift*wordSize)
	return page != 0 && offset < h.Word(page+f.top)
}

// forward returns the offset now of the object that lay at one before the generation's last collection.
func (h Reader) forward(generation int, offset addr) addr {
	forwarding := h.forwardingOf(generation, offset)
	if moved, found := h.entryOf(forwarding, offset); found {
		return moved
	}
	// It is yet to be moved, unless the page has been given up.
	if forwarding != 0 && h.U32(forwarding+h.forwardings().users) == 0 {
		h.Failf("ZGC has freed the object at offset %v of its heap", offset)
	}
	return offset
}

// entryOf looks an offset up in a forwarding, which may be null.
func (h Reader) entryOf(forwarding, offset addr) (moved addr, found bool) {
	if forwarding == 0 {
		return 0, false
	}
	f := h.forwardings()
	index := (offset - h.Word(forwarding+f.start)) >> h.U8(forwarding+f.alignment)
	length, slot := h.Word(forwarding+f.length), addr(hashIndex(uint32(index)))
	for range min(length, 2<<(64-entryIndexShift)) {
		entry := h.Word(forwarding + f.entries + slot&(length-1)*wordSize)
		if entry&1 == 0 {
			break
		}
		if entry>>entryIndexShift == index {
			return entry & (1<<entryIndexShift - 1) >> entryOffsetShift, true
		}
		slot++
	}
	return 0, false
}

// hashIndex is Thomas Wang's 32-bit mix, by which ZGC places an entry.
func hashIndex(n uint32) uint32 {
	n = n<<15 - n - 1
	n = (n ^ n>>12) * 5
	n = (n ^ n>>4) * 2057
	return n ^ n>>16
}
