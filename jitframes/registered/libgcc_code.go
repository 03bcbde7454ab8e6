package registered

import (
	"bytes"
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	// newRecordFlags is what libgcc first stores at recordFlags.
	newRecordFlags = 0x7f8
	// registerCodeSize spans the functions that register and deregister.
	registerCodeSize = 1024
	maxCopies        = 16
)

// findRegisterCode finds each copy of libgcc in code, with or without symbols, by the
// instructions that give a new record its flags. It returns the parts of text in
// which they use their variables.
var findRegisterCode = map[*target.Arch]func(text []byte) []part{
	target.AMD64: x64RegisterCode,
	target.ARM64: arm64RegisterCode,
}

// A part is a range of offsets.
type part struct{ from, to int }

// x64RegisterCode looks for
//
//	movq $0x7f8, 32(REG)
func x64RegisterCode(text []byte) (copies []part) {
	const opStore, opcodeDistance = 0xc7, 2
	flags := binary.LittleEndian.AppendUint32(nil, newRecordFlags)
	for at := 0; len(copies) < maxCopies; at += len(flags) {
		skipped := bytes.Index(text[at:], flags)
		if skipped < 0 {
			break
		}
		at += skipped
		if offset := at - 1; offset >= opcodeDistance && text[offset] == recordFlags && text[offset-opcodeDistance] == opStore {
			copies = append(copies, part{at, min(at+registerCodeSize, len(text))})
		}
	}
	return copies
}

// arm64RegisterCode looks for these two, with a few instructions between:
//
//	mov REG, #0x7f8
//	str REG, [RECORD, #32]
func arm64RegisterCode(text []byte) (copies []part) {
	const (
		size, reach          = 4, 16 * 4
		register, base       = 0x1f, 0x1f << 5
		newFlags, storeFlags = 0xd2800000 | newRecordFlags<<5, 0xf9000000 | recordFlags/target.WordSize<<10
	)
	le := binary.LittleEndian
	for at := 0; at+size <= len(text) && len(copies) < maxCopies; at += size {
		mov := le.Uint32(text[at:])
		if mov&^register != newFlags {
			continue
		}
		for next := at + size; next+size <= min(at+reach, len(text)); next += size {
			if le.Uint32(text[next:])&^base == storeFlags|mov&register {
				copies = append(copies, part{max(0, at-reach), min(at+registerCodeSize, len(text))})
				break
			}
		}
	}
	return copies
}
