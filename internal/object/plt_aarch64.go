package object

import "encoding/binary"

// An arm64 PLT entry is adrp x16; ldr x17, [x16, offset]; add; br x17. It may also
// have a landing pad before these, and a check of the signature or padding among them.
const (
	a64Size       = 4
	a64LandingPad = 0xd503245f // bti c
	a64PLTHeader  = 0xa9bf7bf0 // stp x16, x30, [sp, #-16]!

	a64PageToX16, a64PageMask = 0x90000010, 0x9f00001f
	a64LoadX17, a64LoadMask   = 0xf9400211, 0xffc003ff

	longestA64Entry = 6 * a64Size
)

func decodePLTARM64(code []byte, base, offset uint64) (pltStub, bool) {
	at := func(offset uint64) uint32 {
		if offset >= uint64(len(code))&^(a64Size-1) {
			return 0
		}
		return binary.LittleEndian.Uint32(code[offset:])
	}
	start := offset &^ (a64Size - 1)
	if at(start) == a64LandingPad {
		start += a64Size
	}
	for last := start; at(start)&a64PageMask != a64PageToX16; start -= a64Size {
		if last-start == longestA64Entry {
			return pltStub{}, false
		}
	}
	page, load := at(start), at(start+a64Size)
	if at(start-a64Size) == a64PLTHeader || load&a64LoadMask != a64LoadX17 {
		return pltStub{}, false
	}
	const pageBits = 12
	pages := int64(int32(page<<8)>>13)<<2 | int64(page>>29&3)
	return pltStub{slot: ((base+start)>>pageBits+uint64(pages))<<pageBits + uint64(load>>10&0xfff)*8}, true
}
