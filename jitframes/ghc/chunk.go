package ghc

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

// A chunk is one piece of a Haskell stack.
type chunk struct {
	start, end target.Addr
	// savedSp is stale while the chunk's code runs.
	savedSp target.Addr
}

func (c chunk) holds(sp target.Addr) bool { return c.start <= sp && sp < c.end }

func (c chunk) savedSpAt() target.Addr { return c.start - chunkData + chunkSp }

func (r *runtime) chunkAt(at target.Addr) (chunk, error) {
	read := r.space.Mem.Reader()
	found := chunk{start: at + chunkData, savedSp: read.Word(at + chunkSp)}
	found.end = found.start + word*target.Addr(read.U32(at+chunkWords))
	if !r.hasType(at, chunkType) || found.savedSp < found.start || found.savedSp > found.end {
		read.Fail(unsupportedLayout("Haskell stack", at))
	}
	return found, read.Err()
}

// chunkOf returns a TSO's newest chunk.
func (r *runtime) chunkOf(tso target.Addr) (chunk, error) {
	at, err := r.space.Mem.Word(tso + tsoChunk)
	if err != nil {
		return chunk{}, fmt.Errorf("cannot find the Haskell thread: %w", err)
	}
	if !r.hasType(tso, tsoType) {
		return chunk{}, unsupportedLayout("Haskell thread", tso)
	}
	return r.chunkAt(at)
}

// olderChunk returns the chunk that the underflow frame at sp leads to.
func (r *runtime) olderChunk(sp target.Addr) (chunk, error) {
	at, err := r.space.Mem.Word(sp + underflowChunk)
	if err != nil {
		return chunk{}, err
	}
	return r.chunkAt(at)
}
