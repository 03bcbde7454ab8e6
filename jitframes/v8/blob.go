package v8

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A blob is the builtins' code in the binary's text.
type blob struct {
	start, size addr
	pieces      []piece // ascending
}

// A piece is where one builtin lies in the blob.
type piece struct {
	id           int
	offset, size addr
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
	maxStatics = minCodeSize
	// pointerSpread is how far apart the variables for the blob's code and data may be.
	pointerSpread = 8 * wordSize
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
	for at := max(start+addr(len(initialised)), module.End-maxStatics) &^ (wordSize - 1); at < module.End; at += wordSize {
		code, err := mem.Word(at)
		if err != nil {
			at = at&^(target.PageSize-1) + target.PageSize - wordSize
		}
		if code%codeAlignment != 0 || !module.Contains(code) || !module.HasCode(code) {
			continue
		}
		for near := at - pointerSpread; near <= at+pointerSpread; near += wordSize {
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
		pieces := readPieces(mem, data+blobHeaderSize, recordSize)
		if len(pieces) >= minBuiltins && tiles(pieces) && isPadded(mem, code, pieces) {
			last := pieces[len(pieces)-1]
			return &blob{code, last.offset + last.size, pieces}
		}
	}
	return nil
}

// readPieces reads records up to the first that makes no sense, since nothing counts them.
func readPieces(mem *target.Memory, at, recordSize addr) []piece {
	var pieces []piece
	read, lastMetadata := mem.Reader(), uint32(0)
	for ; len(pieces) < maxBuiltins; at += recordSize {
		p := piece{len(pieces), addr(read.U32(at + recordOffset)), addr(read.U32(at + recordLength))}
		metadata := read.U32(at + recordMetadata)
		if read.Err() != nil || p.size == 0 || p.offset%codeAlignment != 0 || p.offset+p.size > maxBlobSize || metadata < lastMetadata {
			break
		}
		pieces, lastMetadata = append(pieces, p), metadata
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.offset, b.offset) })
	return pieces
}

// tiles reports whether only padding lies between the pieces.
func tiles(pieces []piece) bool {
	end := addr(0)
	for _, p := range pieces {
		if p.offset-end > maxPadding {
			return false
		}
		end = p.offset + p.size
	}
	return true
}

// isPadded reports whether the code has padding where the first pieces end.
func isPadded(mem *target.Memory, code addr, pieces []piece) bool {
	const sample = 16
	read := mem.Reader()
	return !slices.ContainsFunc(pieces[:sample], func(p piece) bool { return read.U8(code+p.offset+p.size) != int3 })
}

// pieceAt finds the builtin at an offset. Padding belongs to none.
func (b *blob) pieceAt(offset addr) (piece, bool) {
	i, _ := slices.BinarySearchFunc(b.pieces, offset+1, func(p piece, end addr) int { return cmp.Compare(p.offset+p.size, end) })
	if i == len(b.pieces) || b.pieces[i].offset > offset {
		return piece{}, false
	}
	return b.pieces[i], true
}
