package code

import (
	"bytes"
	"errors"
)

// bytecodeSizes is V8's own table of the size of each instruction, by the scale
// of its operands and its opcode. The rows are empty if it was not found.
type bytecodeSizes [3][]byte

const (
	sizesSymbol = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
	maxOpcodes  = 256
	// The first opcodes are prefixes: Wide and ExtraWide, then the debugger's stand-ins for them.
	prefixOpcodes = 4
)

// How the first two rows start: the prefixes, then the debugger's stand-ins for
// instructions of 0 to 4 operands. A stripped binary's table is found by these.
var (
	plainSizesStart = []byte{1, 1, 1, 1, 1, 2, 3, 4, 5}
	wideSizesStart  = []byte{1, 1, 1, 1, 1, 3, 5, 7, 9}
)

func (b *Builtins) bytecodeSizes() *bytecodeSizes {
	if symbol, ok := b.module.Lookup(sizesSymbol); ok {
		if data, _ := b.space.Mem.Bytes(symbol.Addr, int(symbol.Size)); len(data) > 0 {
			return findBytecodeSizes(data)
		}
	}
	return findBytecodeSizes(b.module.Constants())
}

func findBytecodeSizes(data []byte) *bytecodeSizes {
	var sizes bytecodeSizes
	wide := bytes.Index(data, wideSizesStart)
	if wide < 0 {
		return &sizes
	}
	from := max(wide-maxOpcodes, 0)
	plain := bytes.LastIndex(data[from:wide], plainSizesStart)
	opcodes := wide - from - plain
	if plain >= 0 && wide+2*opcodes <= len(data) {
		for scale := range sizes {
			sizes[scale] = bytes.Clone(data[wide+(scale-1)*opcodes:][:opcodes])
		}
	}
	return &sizes
}

// split returns where each instruction starts, with its prefix.
func (sizes *bytecodeSizes) split(code []byte) (starts []int32, err error) {
	if len(sizes[0]) == 0 {
		return nil, errors.New("the binary's table of bytecode sizes was not found")
	}
	for at := 0; at < len(code); {
		starts = append(starts, int32(at))
		row := sizes[0]
		if code[at] < prefixOpcodes && at+1 < len(code) {
			row = sizes[1+code[at]%2]
			at++
		}
		opcode := int(code[at])
		if opcode >= len(row) || row[opcode] == 0 || at+int(row[opcode]) > len(code) {
			return nil, errors.New("the bytecode is damaged")
		}
		at += int(row[opcode])
	}
	return starts, nil
}
