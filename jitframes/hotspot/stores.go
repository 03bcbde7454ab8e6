package hotspot

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/jitbt/jitbt/internal/target"
)

// maxStoreOffset is beyond the arguments of any function that Java can stand for.
const maxStoreOffset = 1 << 13

// A stackStore is "mov [rsp+offset], register", with the prefix and the register's bits that encode it.
type stackStore struct {
	register     target.Reg
	prefix, bits byte
}

// findStores looks for a run of stores to adjacent words. It returns the offset
// from sp of the first word, and the offset in code at which the run ends.
func findStores(code []byte, stores ...stackStore) (slot, end int, found bool) {
	var run []byte
	for slot = 0; slot < maxStoreOffset; slot += wordSize {
		run = run[:0]
		for i, store := range stores {
			run = store.append(run, slot+i*wordSize)
		}
		if start := bytes.Index(code, run); start >= 0 {
			return slot, start + len(run), true
		}
	}
	return 0, 0, false
}

// append encodes the store in its shortest form, as the JVM does.
func (s stackStore) append(code []byte, offset int) []byte {
	const opcode, fromSP, noOffset, byteOffset, longOffset = 0x89, 0x24, 0x04, 0x44, 0x84
	switch {
	case offset == 0:
		return append(code, s.prefix, opcode, s.bits|noOffset, fromSP)
	case offset <= math.MaxInt8:
		return append(code, s.prefix, opcode, s.bits|byteOffset, fromSP, byte(offset))
	}
	return binary.LittleEndian.AppendUint32(append(code, s.prefix, opcode, s.bits|longOffset, fromSP), uint32(offset))
}
