package jit

import "bytes"

// trampolines has the code of Python/asm_trampoline.S, without and with a frame pointer.
var trampolines = [][]byte{
	{0x48, 0x83, 0xec, 0x08, 0xff, 0xd1, 0x48, 0x83, 0xc4, 0x08, 0xc3}, // sub $8, %rsp; call *%rcx; add $8, %rsp; ret
	{0x55, 0x48, 0x89, 0xe5, 0xff, 0xd1, 0x5d, 0xc3},                   // push %rbp; mov %rsp, %rbp; call *%rcx; pop %rbp; ret
}

// endbr64 comes first in a build with control-flow protection.
var endbr64 = []byte{0xf3, 0x0f, 0x1e, 0xfa}

// maxTrampolineGap is above the room that -X perf_jit leaves between two copies.
const maxTrampolineGap = 1 << 10

// trampolineAt finds the copy that holds pc. CPython fills whole pages with
// copies at once, so one that stands alone is some other function.
func (c *Code) trampolineAt(pc addr) piece {
	mapping, _ := c.space.Mapping(pc)
	low, high := pc-min(pc-mapping.Start, maxTrampolineGap), pc+min(mapping.End-pc, maxTrampolineGap)
	around, _ := c.space.Mem.Bytes(low, int(high-low))
	for _, code := range trampolines {
		if bytes.Count(around, code) < 2 {
			continue
		}
		from := max(0, int(pc-low)-len(code)+1)
		at := from + bytes.Index(around[from:], code)
		found := piece{kind: trampolineKind, start: low + addr(at), end: low + addr(at+len(code))}
		if at >= from && bytes.HasSuffix(around[:at], endbr64) {
			found.start -= addr(len(endbr64))
		}
		if at >= from && found.start <= pc {
			return found
		}
	}
	return piece{}
}
