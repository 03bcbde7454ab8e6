package wasm

import (
	"encoding/binary"
	"strings"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

// names is what a module's "name" section says. The names are its own bytes.
type names struct {
	functions map[int][]byte
	err       error
}

// The binary format, from the WebAssembly specification.
const (
	headerSize    = 8
	customSection = 0
	functionNames = 1
	// sectionStart is enough bytes for an id, a size and the word "name".
	sectionStart = 1 + 2*binary.MaxVarintLen32 + len("name")

	maxSections = 1 << 12
	maxName     = 1024
)

// of returns a function's name, or nothing if it has none.
func (n names) of(function int) string {
	name := string(n.functions[function])
	if len(name) > maxName {
		name = name[:maxName] + "…"
	}
	return strings.ToValidUTF8(name, "\uFFFD")
}

// readNames finds the names in the module of size bytes at start, and reads no other section.
func readNames(r *target.Reader, start, size addr) names {
	at := addr(headerSize)
	for n := 0; at < size && n < maxSections && r.Err() == nil; n++ {
		head := decode.At(r.Bytes(start+at, int(min(size-at, addr(sectionStart)))), 0)
		id, length := head.U8(), addr(head.ULEB())
		if at += addr(head.Pos()); head.Failed() || length > size-at {
			break
		}
		if id == customSection && string(head.Block()) == "name" {
			return names{parseNames(decode.At(r.Bytes(start+at, int(length)), 0)), r.Err()}
		}
		at += length
	}
	return names{err: r.Err()}
}

func parseNames(section decode.Cursor) map[int][]byte {
	functions := map[int][]byte{}
	for section.Block(); section.More(); {
		if id, part := section.U8(), section.Sub(section.ULEB()); id == functionNames {
			for count := min(part.ULEB(), maxFunctions); count > 0 && part.More(); count-- {
				function := int(part.ULEB())
				functions[function] = part.Block()
			}
		}
	}
	return functions
}
