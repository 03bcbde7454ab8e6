package code

import (
	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A blob is the builtins' code in the binary's text.
type blob struct {
	start, size addr
	// ids has each builtin's id, by offsets in the blob. Padding belongs to none.
	ids decode.Index[addr, int]
}

// The blob's data starts with three hashes and a record for each builtin, by id.
// Older versions have more fields after these, so the record's size is tried.
const (
	blobHeaderSize = 24
	recordOffset   = 0
	recordLength   = 4
	recordMetadata = 8
	minRecordSize  = 12
	maxRecordSize  = 32

	minBuiltins, maxBuiltins = 1000, 10_000
	maxBlobSize              = 64 << 20
	// Builtins are aligned, with at least one int3 after each.
	codeAlignment = 32
	maxPadding    = 64
	int3          = 0xcc
)

const (
	// maxStatics bounds the search through a module's variables.
	maxStatics = 4 << 20
	// pointerSpread is how far apart the variables for the blob's code and data may be.
	pointerSpread = 8 * target.WordSize
)

// findBlob looks for the two variables, side by side, in which a started V8 keeps
// the addresses of the blob's code and data. It needs no symbol, as strip drops them.
func findBlob(mem *target.Memory, module *object.Module) *blob {
	isConstant := module.Contains
	if constants, start := module.Section(".rodata"); constants != nil {
		isConstant = func(at addr) bool { return at-start < addr(len(constants)) }
	}
	// Variables that start as zero come last in a module.
	initialised, start := module.Section(".data")
	for at := max(start+addr(len(initialised)), module.End-maxStatics) &^ (target.WordSize - 1); at < module.End; at += target.WordSize {
		code, err := mem.Word(at)
		if err != nil {
			at = at&^(target.PageSize-1) + target.PageSize - target.WordSize
		}
		if code%codeAlignment != 0 || !module.Contains(code) || !module.HasCode(code) {
			continue
		}
		for near := at - pointerSpread; near <= at+pointerSpread; near += target.WordSize {
			if data, _ := mem.Word(near); data != code && isConstant(data) {
				if found := readBlob(mem, code, data); found != nil {
					return found
				}
			}
		}
	}
	return nil
}

// readBlob returns nil unless data describes the code.
func readBlob(mem *target.Memory, code, data addr) *blob {
	for recordSize := addr(minRecordSize); recordSize <= maxRecordSize; recordSize += 4 {
		b := &blob{start: code}
		// An unreadable record would pass for the end of them.
		fault := mem.TrackReadFaults(func() { b.readRecords(mem, data+blobHeaderSize, recordSize) })
		if fault == nil && b.ids.Len() >= minBuiltins && b.measure(mem) {
			return b
		}
	}
	return nil
}

// readRecords reads up to the first that makes no sense, since nothing counts them.
func (b *blob) readRecords(mem *target.Memory, at, recordSize addr) {
	for r, last := mem.Reader(), uint32(0); b.ids.Len() < maxBuiltins; at += recordSize {
		offset, size, metadata := addr(r.U32(at+recordOffset)), addr(r.U32(at+recordLength)), r.U32(at+recordMetadata)
		if r.Err() != nil || size == 0 || offset%codeAlignment != 0 || offset+size > maxBlobSize || metadata < last {
			return
		}
		b.ids.Add(offset, offset+size, b.ids.Len())
		last = metadata
	}
}

// measure sets the size, and reports whether only padding lies between the builtins.
func (b *blob) measure(mem *target.Memory) bool {
	const sample = 16 // builtins whose padding is read
	for i, e := range b.ids.Entries() {
		if e.Start-b.size > maxPadding || i < sample && mem.Reader().U8(b.start+e.End) != int3 {
			return false
		}
		b.size = e.End
	}
	return true
}
