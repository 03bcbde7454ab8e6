package hotspot

import (
	"math/bits"

	"github.com/jitbt/jitbt/internal/layout"
)

// ZGC keeps a colour in the low bits of a reference. One of a bad colour points
// to where its object lay before the last collection of its generation, and stays
// so until it is next loaded. Each generation has a table of where objects went.
const (
	// colourBits is how many bits of a null reference ZGC may set.
	colourBits = 16
	// One of four bits from remapShift on is set, and the address starts just above it.
	// Each collection of the young generation flips youngParity in that bit's number.
	remapShift, remapMask  = 12, 0xf
	youngParity, oldParity = 1, 2
	// oldToOld is in the colour of a reference between two old objects.
	oldToOld = 0x30

	// An entry of a forwarding has a bit that says it is used, the new offset, and the old index.
	entryOffsetShift, entryIndexShift = 1, 46

	// maxHeapRecordSize is far above the size of the class ZHeap.
	maxHeapRecordSize = 1 << 20
)

// The values of ZGenerationId.
const (
	youngGeneration = iota
	oldGeneration
	generationCount
)

var generationNames = [generationCount]string{"ZHeap::_young", "ZHeap::_old"}

type colours struct {
	bad        addr
	shift      uint8
	offsetMask addr
}

// forwardings says how to read the tables of moved objects.
type forwardings struct {
	// tables has, for each generation, an array with a ZForwarding or null for each granule.
	tables       [generationCount]addr
	granuleShift int64
	// Offsets in a ZForwarding.
	start, alignment, length, users, entries addr
	err                                      error
}

// readColours returns nil for any other collector.
func (in reader) readColours() *colours {
	if !in.flag("UseZGC") {
		return nil
	}
	const globals = "ZGlobalsForVMStructs::"
	if in.has("XGlobalsForVMStructs::_instance_p") && !in.flag("ZGenerational") {
		in.Failf("ZGC is supported only with generations")
	}
	value := func(name string) addr { return in.Word(in.pointer(in.pointer(0, globals+"_instance_p"), globals+name)) }
	return &colours{bad: value("_ZPointerLoadBadMask"), shift: uint8(value("_ZPointerLoadShift")), offsetMask: value("_ZAddressOffsetMask")}
}

// readForwardings finds the generations, which the JVM does not describe, within its ZHeap.
// Each starts with its id, pointers to two other parts of the heap, and its table.
func (in reader) readForwardings() *forwardings {
	f := &forwardings{
		granuleShift: in.constant("ZGranuleSizeShift") & 63,
		start:        in.at(in.at(0, "ZForwarding::_virtual"), "ZVirtualMemory::_start"),
		alignment:    in.at(0, "ZForwarding::_object_alignment_shift"),
		length:       in.at(in.at(0, "ZForwarding::_entries"), "ZAttachedArrayForForwarding::_length"),
		users:        in.at(0, "ZForwarding::_ref_count"),
		entries:      in.sizeOf("ZForwarding"),
	}
	heap := in.at(in.pointer(0, "Universe::_collectedHeap"), "ZCollectedHeap::_heap")
	allocator, pages := in.at(heap, "ZHeap::_page_allocator"), in.at(heap, "ZHeap::_page_table")
	found := 0
	for at, end := heap, heap+min(in.sizeOf("ZHeap"), maxHeapRecordSize); at+3*wordSize < end && in.Err() == nil; at += wordSize {
		if id := in.U8(at); id < generationCount && in.Word(at+wordSize) == allocator && in.Word(at+2*wordSize) == pages {
			f.tables[id] = in.pointer(in.at(at+3*wordSize, "ZForwardingTable::_map"), "ZGranuleMapForForwarding::_map")
			in.need(generationNames[id], layout.Probe.Gives(int(at-heap)))
			found++
		}
	}
	if found != generationCount || f.tables[youngGeneration] == 0 || f.tables[oldGeneration] == 0 {
		in.Failf("ZGC's tables of moved objects were not found")
	}
	f.err = in.Err()
	return f
}

// remap returns the object that a reference of a bad colour stands for.
func (h heap) remap(reference addr) addr {
	c, f := h.colours, h.r.forwardings.Get(h.r.mem, func() *forwardings { return h.r.reader().readForwardings() })
	colour := uint8(reference >> remapShift & remapMask)
	if h.Fail(f.err); colour == 0 {
		h.Failf("the reference %v has no colour", reference)
	}
	if h.Err() != nil {
		return 0
	}
	// The bits above the lowest belong to the address.
	number := uint8(bits.TrailingZeros8(colour))
	object := reference >> (remapShift + 1 + number)
	offset := object & c.offsetMask
	forwardingIn := func(generation int) addr { return h.Word(f.tables[generation] + offset>>f.granuleShift*wordSize) }
	var forwarding addr
	switch missed := number ^ (c.shift - remapShift - 1); {
	case missed == youngParity:
		forwarding = forwardingIn(youngGeneration)
	case missed == oldParity, reference&oldToOld == oldToOld:
		forwarding = forwardingIn(oldGeneration)
	default:
		// It has missed a collection of each, and then only one can have a record of its page.
		if forwarding = forwardingIn(youngGeneration); forwarding == 0 {
			forwarding = forwardingIn(oldGeneration)
		}
	}
	if forwarding == 0 {
		return object
	}
	return object - offset + h.forward(f, forwarding, offset)
}

// forward returns the new offset of an object on a page that the collector has chosen to empty.
func (h heap) forward(f *forwardings, forwarding, offset addr) addr {
	index := (offset - h.Word(forwarding+f.start)) >> h.U8(forwarding+f.alignment)
	length, slot := h.Word(forwarding+f.length), addr(hashIndex(uint32(index)))
	for range min(length, 2<<(64-entryIndexShift)) {
		entry := h.Word(forwarding + f.entries + slot&(length-1)*wordSize)
		if entry&1 == 0 {
			break
		}
		if entry>>entryIndexShift == index {
			return entry & (1<<entryIndexShift - 1) >> entryOffsetShift
		}
		slot++
	}
	// It is yet to be moved, unless the page has been given up.
	if h.U32(forwarding+f.users) == 0 {
		h.Failf("ZGC has freed the object at offset %v of its heap", offset)
	}
	return offset
}

// hashIndex is Thomas Wang's 32-bit mix, by which ZGC places an entry.
func hashIndex(n uint32) uint32 {
	n = n<<15 - n - 1
	n = (n ^ n>>12) * 5
	n = (n ^ n>>4) * 2057
	return n ^ n>>16
}
