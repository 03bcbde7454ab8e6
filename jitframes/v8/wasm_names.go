package v8

import (
	"encoding/binary"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// wasmNames is what a module's "name" section says. The names are its own bytes.
type wasmNames struct {
	functions map[int][]byte
	err       error
}

// The binary format, from the WebAssembly specification.
const (
	wasmHeaderSize    = 8
	wasmCustomSection = 0
	wasmFunctionNames = 1
	// wasmSectionStart is enough bytes for an id, a size and the word "name".
	wasmSectionStart = 1 + 2*binary.MaxVarintLen32 + len("name")

	maxWasmSections = 1 << 12
	maxWasmName     = 1024
)

// of returns a function's name, or nothing if it has none.
func (n wasmNames) of(function int) string {
	name := string(n.functions[function])
	if len(name) > maxWasmName {
		name = name[:maxWasmName] + "…"
	}
	return strings.ToValidUTF8(name, "\uFFFD")
}

// readWasmNames finds the names in the module of size bytes at start, and reads no other section.
func readWasmNames(r *target.Reader, start, size addr) wasmNames {
	at := addr(wasmHeaderSize)
	for n := 0; at < size && n < maxWasmSections && r.Err() == nil; n++ {
		head := wasmBytes(r.Bytes(start+at, int(min(size-at, addr(wasmSectionStart)))))
		whole := len(head)
		id, length := head.number(), addr(head.number())
		at += addr(whole - len(head))
		if id == wasmCustomSection && string(head.sized()) == "name" && length <= size-at {
			names := parseWasmNames(r.Bytes(start+at, int(length)))
			names.err = r.Err()
			return names
		}
		at += length
	}
	return wasmNames{err: r.Err()}
}

func parseWasmNames(section wasmBytes) wasmNames {
	names := wasmNames{functions: map[int][]byte{}}
	for section.sized(); len(section) > 0; {
		if id, part := section.number(), section.sized(); id == wasmFunctionNames {
			for count := min(part.number(), maxWasmFunctions); count > 0 && len(part) > 0; count-- {
				function := part.number()
				names.functions[function] = part.sized()
			}
		}
	}
	return names
}

// wasmBytes is what is left to parse. A fault leaves nothing.
type wasmBytes []byte

func (b *wasmBytes) number() int {
	value, size := binary.Uvarint(*b)
	if size <= 0 || size > binary.MaxVarintLen32 {
		*b = nil
		return 0
	}
	*b = (*b)[size:]
	return int(value)
}

// sized takes a length and as many bytes.
func (b *wasmBytes) sized() (taken wasmBytes) {
	if size := b.number(); size <= len(*b) {
		taken, *b = (*b)[:size], (*b)[size:]
	} else {
		*b = nil
	}
	return taken
}
