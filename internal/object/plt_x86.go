package object

import (
	"bytes"
	"encoding/binary"
)

// The instructions of x86-64 PLT entries, less their 32-bit operands.
const (
	opEndbr64  = "\xf3\x0f\x1e\xfa"
	opBnd      = "\xf2"
	opJumpSlot = "\xff\x25" // jmp *operand(%rip)
	opPush     = "\x68"
	opMovR11   = "\x41\xbb"
	opNop2     = "\x66\x90"

	operandSize   = 4
	pltEntrySize  = 16
	shortPLTEntry = 8 // a jump and padding, where nothing is bound lazily
)

func decodePLTAMD64(code []byte, base, offset uint64) (pltStub, bool) {
	size := uint64(pltEntrySize)
	if len(code) >= shortPLTEntry && bytes.HasPrefix(code, []byte(opJumpSlot)) && bytes.HasSuffix(code[:shortPLTEntry], []byte(opNop2)) {
		size = shortPLTEntry
	}
	start := offset - offset%size
	if start+size > uint64(len(code)) {
		return pltStub{}, false
	}
	rest := code[start : start+size]
	skip := func(op string) (found bool) {
		rest, found = bytes.CutPrefix(rest, []byte(op))
		return found
	}
	operand := func() int32 { return int32(binary.LittleEndian.Uint32(rest)) }

	skip(opEndbr64)
	if skip(opPush) { // the lazy half of an entry whose jump is in .plt.sec
		return pltStub{index: uint64(operand())}, true
	}
	if skip(opMovR11) && len(rest) >= operandSize { // mold
		rest = rest[operandSize:]
	}
	skip(opBnd)
	if !skip(opJumpSlot) || len(rest) < operandSize {
		return pltStub{}, false
	}
	next := base + start + size - uint64(len(rest)) + operandSize
	return pltStub{slot: next + uint64(operand())}, true
}
