package target

import (
	"encoding/binary"
	"iter"
	"strings"
)

// A Note is one record of an ELF note segment.
type Note struct {
	Owner string
	Type  uint32
	Data  []byte
}

// Notes yields the whole records in a note segment with the given alignment.
func Notes(data []byte, align uint64) iter.Seq[Note] {
	const headerSize = 12 // the owner's size, the data's size, the type
	if align != 8 {
		align = 4
	}
	roundUp := func(n uint64) uint64 { return (n + align - 1) &^ (align - 1) }
	return func(yield func(Note) bool) {
		for rest := data; len(rest) >= headerSize; {
			ownerEnd := headerSize + uint64(binary.LittleEndian.Uint32(rest))
			start := roundUp(ownerEnd)
			end := start + uint64(binary.LittleEndian.Uint32(rest[4:]))
			if end > uint64(len(rest)) {
				return
			}
			owner := strings.TrimRight(string(rest[headerSize:ownerEnd]), "\x00")
			if !yield(Note{owner, binary.LittleEndian.Uint32(rest[8:]), rest[start:end]}) {
				return
			}
			rest = rest[min(roundUp(end), uint64(len(rest))):]
		}
	}
}
