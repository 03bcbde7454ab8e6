package registered

import (
	"bytes"
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	// registryCodeSize spans the functions that register and deregister.
	registryCodeSize = 1024
	maxCopies        = 16
)

// registryReferences finds a copy of libgcc in code, with or without symbols, by
// the instructions that give a new record its flags. It returns what the code
// there may address.
var registryReferences = map[*target.Arch]func(text []byte, start target.Addr) []target.Addr{
	target.AMD64: x64References,
	target.ARM64: arm64References,
}

// x64References looks for
//
//	movq $0x7f8, 32(REG)
//
// It returns what the code from there on may address relative to rip.
func x64References(text []byte, start target.Addr) (addrs []target.Addr) {
	const (
		opStore, opcodeDistance = 0xc7, 2
		modeMask, ripRelative   = 0xc7, 0x05
		displacementSize        = 4
	)
	newFlags := []byte{0xf8, 0x07, 0, 0}
	for at, copies := 0, 0; copies < maxCopies; at += len(newFlags) {
		skipped := bytes.Index(text[at:], newFlags)
		if skipped < 0 {
			break
		}
		at += skipped
		if offset := at - 1; offset < opcodeDistance || text[offset] != recordFlags || text[offset-opcodeDistance] != opStore {
			continue
		}
		copies++
		for end := at + displacementSize; end <= min(at+registryCodeSize, len(text)); end++ {
			if field := end - displacementSize; text[field-1]&modeMask == ripRelative {
				displacement := int32(binary.LittleEndian.Uint32(text[field:]))
				addrs = append(addrs, start.Add(int64(end)+int64(displacement)))
			}
		}
	}
	return addrs
}

// arm64References looks for these two, with a few instructions between:
//
//	mov REG, #0x7f8
//	str REG, [RECORD, #32]
func arm64References(text []byte, start target.Addr) (addrs []target.Addr) {
	const (
		size, reach          = 4, 16 * 4
		register, base       = 0x1f, 0x1f << 5
		newFlags, storeFlags = 0xd2800000 | 0x7f8<<5, 0xf9000000 | recordFlags/target.WordSize<<10
	)
	le := binary.LittleEndian
	for at, copies := 0, 0; at+size <= len(text) && copies < maxCopies; at += size {
		mov := le.Uint32(text[at:])
		if mov&^register != newFlags {
			continue
		}
		for next := at + size; next+size <= min(at+reach, len(text)); next += size {
			if le.Uint32(text[next:])&^base == storeFlags|mov&register {
				from := max(0, at-reach)
				addrs = append(addrs, arm64Addresses(text[from:min(at+registryCodeSize, len(text))], start.Add(int64(from)))...)
				copies++
				break
			}
		}
	}
	return addrs
}

// arm64Addresses lists the addresses that code builds from its own. A compiler
// reaches neighbouring variables from one anchor, so offsets add up.
func arm64Addresses(code []byte, pc target.Addr) (addrs []target.Addr) {
	const size, pageBits = 4, 12
	var holds [32]target.Addr
	for ; len(code) >= size; code, pc = code[size:], pc+size {
		in := binary.LittleEndian.Uint32(code)
		to, from, offset := in&0x1f, holds[in>>5&0x1f], target.Addr(in>>10&0xfff)
		distance := int64(int32(in<<8)>>13)<<2 | int64(in>>29&3)
		switch {
		case in&0x9f000000 == 0x90000000: // adrp
			holds[to] = (pc >> pageBits).Add(distance) << pageBits
		case in&0x9f000000 == 0x10000000: // adr
			holds[to] = pc.Add(distance)
		case from == 0:
		case in&0xffc00000 == 0x91000000: // add
			holds[to] = from + offset
			addrs = append(addrs, holds[to])
		case in&0xff800000 == 0xf9000000: // ldr or str
			addrs = append(addrs, from+offset*target.WordSize)
		}
	}
	return addrs
}
