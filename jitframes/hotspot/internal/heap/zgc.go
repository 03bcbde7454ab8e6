package heap

import (
	"math/bits"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// ZGC keeps a colour in each reference in the heap. One of a bad colour points
// to where its object lay before the last collection of its generation, and stays
// so until it is next loaded. With generations the colour is in the low bits, and
// references in frames have none. Without, it is in the high bits of them all.
const (
	// colourBits is how many bits of a null reference ZGC may set.
	colourBits = 16
	// One of four bits from remapShift on is set, and the address starts just above it.
	// Each collection of the young generation flips youngParity in that bit's number.
	remapShift, remapMask  = 12, 0xf
	youngParity, oldParity = 1, 2
	// oldToOld is in the colour of a reference between two old objects.
	oldToOld = 0x30
)

type colours struct {
	// prefix starts the names of this collector's classes. JDK 21 has two forms of it.
	prefix       string
	generational bool
	// good is only for the form without generations, and shift for the other.
	good, bad  addr
	shift      uint8
	offsetMask addr
}

// readColours returns nil for any other collector.
func readColours(in vm.Reader) *colours {
	if !in.Flag("UseZGC") {
		return nil
	}
	c := &colours{prefix: "Z"}
	if in.Has("XGlobalsForVMStructs::_instance_p") && !in.Flag("ZGenerational") {
		c.prefix = "X"
	}
	globals := c.prefix + "GlobalsForVMStructs::_"
	value := func(name string) addr {
		return in.Word(in.Pointer(in.Pointer(0, globals+"instance_p"), globals+c.prefix+name))
	}
	if c.generational = in.Has(globals + "ZPointerLoadBadMask"); c.generational {
		c.bad, c.shift = value("PointerLoadBadMask"), uint8(value("PointerLoadShift"))
	} else {
		c.good, c.bad = value("AddressGoodMask"), value("AddressWeakBadMask")
	}
	c.offsetMask = value("AddressOffsetMask")
	return c
}

// uncolour returns the object that a coloured reference stands for.
func (h Reader) uncolour(reference addr) addr {
	switch c := h.colours; {
	case reference>>colourBits == 0:
		return 0
	case !c.generational && reference&c.bad == 0:
		return reference&c.offsetMask | c.good
	case !c.generational:
		return h.forward(youngGeneration, reference&c.offsetMask) | c.good
	case reference&c.bad == 0:
		return reference >> c.shift
	}
	return h.remap(reference)
}

// remap is for a bad colour under generations.
func (h Reader) remap(reference addr) addr {
	c, colour := h.colours, uint8(reference>>remapShift&remapMask)
	if colour == 0 {
		h.Failf("the reference %v has no colour", reference)
		return 0
	}
	// The bits above the lowest belong to the address.
	number := uint8(bits.TrailingZeros8(colour))
	object := reference >> (remapShift + 1 + number)
	offset, generation := object&c.offsetMask, youngGeneration
	switch missed := number ^ (c.shift - remapShift - 1); {
	case missed == youngParity:
	case missed == oldParity, reference&oldToOld == oldToOld:
		generation = oldGeneration
	case h.forwardingOf(youngGeneration, offset) == 0:
		// It has missed a collection of each, and then only one can have a record of its page.
		generation = oldGeneration
	}
	return object - offset + h.forward(generation, offset)
}

// rootUnderZGC is for a reference whose colour may not be known. It must then be clear from the pages whether it is up to date.
func (h Reader) rootUnderZGC(reference addr) addr {
	c := h.colours
	// The frames of a parked virtual thread are given colours by the first collection that meets them.
	if !c.generational || reference>>colourBits == 0 || reference>>1 > c.offsetMask {
		return h.uncolour(reference)
	}
	offset := reference & c.offsetMask
	places, to := 0, offset
	for generation := range generationCount {
		forwarding := h.forwardingOf(generation, offset)
		if moved, found := h.entryOf(forwarding, offset); found && h.isBeingEmptied(forwarding) {
			return reference - offset + moved
		} else if found && moved != offset {
			places, to = places+1, moved
		}
	}
	if places > 1 || places == 1 && h.isAllocated(offset) {
		h.Failf("ZGC may have moved the object at %v", reference)
	}
	return reference - offset + to
}
