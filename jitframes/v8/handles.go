package v8

import (
	"errors"
	"iter"
)

// C++ code refers to objects through handles. An isolate keeps them in blocks, in the order
// in which they were made, and lets go of the newest whenever a HandleScope ends.

const (
	handleBlockSize = 1022 * wordSize
	maxHandleBlocks = 1 << 16
	// maxIsolateSize is above the offsets of the isolate's fields for handles.
	maxIsolateSize = 128 << 10
)

var errNoHandles = errors.New("the isolate's handles were not found")

// handles yields what the live ones hold, newest first. It returns nil if they are not found.
//
// No constant tells of them, so two fields are found by their agreement. One leads to a HandleScopeImplementer,
// which starts with the isolate and a vector of blocks. The other has the next free handle, and the end of the last block.
func (r *runtime) handles(isolate addr) (all iter.Seq[addr]) {
	const blocksAt, capacityAt, countAt = 8, 16, 24
	probe := func(at addr) addr { word, _ := r.mem.ProbeWord(at); return word }
	for field := isolate; field < isolate+maxIsolateSize; field += wordSize {
		owner := probe(field)
		if !owner.Plausible() || owner%wordSize != 0 || probe(owner) != isolate {
			continue
		}
		blocks, count := probe(owner+blocksAt), probe(owner+countAt)
		if count == 0 || count > min(probe(owner+capacityAt), maxHandleBlocks) {
			continue
		}
		last := probe(blocks + (count-1)*wordSize)
		for at := isolate; last != 0 && at < isolate+maxIsolateSize; at += wordSize {
			if next := probe(at); next-last <= handleBlockSize && probe(at+wordSize) == last+handleBlockSize {
				return r.handlesBefore(next, blocks, count)
			}
		}
	}
	return nil
}

func (r *runtime) handlesBefore(next, blocks, count addr) iter.Seq[addr] {
	return func(yield func(addr) bool) {
		read := r.mem.Reader()
		for i := count; i > 0 && read.Err() == nil; i-- {
			block := read.Word(blocks + (i-1)*wordSize)
			if i < count {
				next = block + handleBlockSize
			}
			for ; next > block && read.Err() == nil; next -= wordSize {
				if !yield(read.Word(next - wordSize)) {
					return
				}
			}
		}
	}
}
