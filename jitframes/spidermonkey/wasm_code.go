package spidermonkey

import (
	"bytes"
	"sort"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The engine keeps two tables for its own signal handler, which find WebAssembly
// from nothing but a pc. No symbol leads to them, but their shapes are distinct.
const (
	// The code map has two vectors, sorted by address, and two pointers that say
	// which one is being written and which is to be read.
	mapFirst, mapSecond    = 40, 64
	mapWritten, mapCurrent = 88, 96

	// BuiltinThunks has the stubs through which all modules call C++.
	thunksBase, thunksLength, thunksRanges = 0, 8, 16

	// maxStatics bounds the search for the pointers to them, from the engine's end.
	maxStatics = 4 << 20
)

// A CodeRange, in every version.
const (
	rangeBegin, rangeReturn, rangeEnd = 0, 4, 8
	rangeFunction                     = 12
	rangeKindGap                      = 4 // from its kind to its end
)

// rangeKind is CodeRange::Kind, as far as all versions agree.
type rangeKind uint8

const (
	wasmFunction rangeKind = iota
	wasmNativeEntry
	wasmJitEntry
	wasmNativeExit
	wasmJitExit
	wasmBuiltinThunk
	wasmTrapExit
	wasmOtherStub // any later kind, of which these two are told by their code
	wasmThrow
	wasmIsland // jumps that extend the reach of calls
)

// wasmCode is one function or stub.
type wasmCode struct {
	layout *wasmLayout
	kind   rangeKind
	entry  addr // of the code map
	tables addr
	base   addr // what offsets into code count from

	start, end addr
	direct     addr // where a direct call enters a function
	ret        addr // a function's only ret
	function   uint32
}

// wasmStatics remembers across stops where the engine points to its tables.
type wasmStatics struct {
	start, end      addr // the engine's module
	codeMap, thunks addr
}

// wasmState is what a view knows of WebAssembly.
type wasmState struct {
	statics  *wasmStatics
	searched bool
	code     target.Cache[addr, *wasmCode]
	calls    target.Cache[wasmPlace, []unwind.Call]
}

// wasmAt returns the WebAssembly code that holds pc, or nil.
func (v *view) wasmAt(pc addr) *wasmCode {
	if v.wasm.statics == nil {
		return nil
	}
	return v.wasm.code.Get(v.mem, pc, func() *wasmCode {
		code := v.lookUpWasm(pc)
		// Programs without WebAssembly never pay for the search.
		if code == nil && v.isExecutable(pc) && !v.wasm.searched && v.blockAt(pc) == nil {
			v.findWasmStatics()
			code = v.lookUpWasm(pc)
		}
		return code
	})
}

func (v *view) findWasmStatics() {
	v.wasm.searched = true
	s := v.wasm.statics
	for at := s.end&^(wordSize-1) - wordSize; at > s.start && s.end-at < maxStatics && (s.codeMap == 0 || s.thunks == 0); at -= wordSize {
		r := v.mem.Reader()
		switch object := r.Word(at); {
		case !isPointer(object) || v.inEngine(object) || !v.isMapped(object):
		case s.codeMap == 0 && v.isCodeMap(object):
			s.codeMap = at
		case s.thunks == 0 && v.isThunks(object):
			s.thunks = at
		}
	}
}

func (v *view) isCodeMap(at addr) bool {
	r := v.mem.Reader()
	written, current := r.Word(at+mapWritten), r.Word(at+mapCurrent)
	return min(written, current) == at+mapFirst && max(written, current) == at+mapSecond
}

func (v *view) isThunks(at addr) bool {
	r := v.mem.Reader()
	base := r.Word(at + thunksBase)
	if base%codeAlignment != 0 || !isPointer(base) || r.Word(at+thunksLength) > maxCodeSize {
		return false
	}
	generated := v.isExecutable(base)
	first := r.Word(at + thunksRanges)
	begin, ret, end := r.U32(first+rangeBegin), r.U32(first+rangeReturn), r.U32(first+rangeEnd)
	return generated && begin < ret && ret < end && addr(end) < r.Word(at+thunksLength) && r.U8(base+addr(ret)) == opRet[0]
}

func (v *view) lookUpWasm(pc addr) *wasmCode {
	layouts := wasmUntabled
	if v.layout.wasm.returnOffset != 0 {
		layouts = []*wasmLayout{&v.layout.wasm}
	}
	for _, l := range layouts {
		if code := v.inCodeMap(l, pc); code != nil {
			return code
		}
		if code := v.inThunks(l, pc); code != nil {
			return code
		}
	}
	return nil
}

func (v *view) inThunks(l *wasmLayout, pc addr) *wasmCode {
	if v.wasm.statics.thunks == 0 {
		return nil
	}
	r := v.mem.Reader()
	thunks := r.Word(v.wasm.statics.thunks)
	base := r.Word(thunks + thunksBase)
	if pc-base >= r.Word(thunks+thunksLength) {
		return nil
	}
	return v.rangeAt(wasmCode{layout: l, base: base}, thunks+thunksRanges, pc)
}

func (v *view) inCodeMap(l *wasmLayout, pc addr) *wasmCode {
	if v.wasm.statics.codeMap == 0 {
		return nil
	}
	r := v.mem.Reader()
	entries := readVector(r, follow(r, v.wasm.statics.codeMap, path{0, mapCurrent, 0}), wordSize)
	i := entries.last(func(at addr) bool { return r.Word(r.Word(at)+l.code.base) <= pc })
	if i < 0 {
		return nil
	}
	code := wasmCode{layout: l, entry: r.Word(entries.at(i))}
	if code.base = r.Word(code.entry + l.code.base); pc-code.base >= addr(r.U32(code.entry+l.code.length)) {
		return nil
	}
	if l.code.kind != 0 && r.U32(code.entry+l.code.kind) == 0 {
		return v.rangeAt(code, code.entry+l.code.stubRanges, pc)
	}
	code.tables = follow(r, code.entry, l.code.tables)
	return v.rangeAt(code, code.tables+l.code.ranges, pc)
}

// rangeAt completes code from the one of a vector of CodeRanges that holds pc.
func (v *view) rangeAt(code wasmCode, vector, pc addr) *wasmCode {
	r := v.mem.Reader()
	l := &code.layout.code
	ranges := readVector(r, vector, l.rangeSize)
	if first, second := ranges.at(0), ranges.at(1); ranges.length > 1 &&
		(r.U32(second+rangeBegin) < r.U32(first+rangeEnd) || r.U32(second+rangeEnd) <= r.U32(second+rangeBegin)) {
		return nil // they are not of this layout's size
	}
	i := ranges.last(func(at addr) bool { return code.base+addr(r.U32(at+rangeBegin)) <= pc })
	if i < 0 {
		return nil
	}
	at := ranges.at(i)
	code.kind, code.function = min(rangeKind(r.U8(at+l.rangeSize-rangeKindGap)), wasmOtherStub), r.U32(at+rangeFunction)
	code.start, code.end = code.base+addr(r.U32(at+rangeBegin)), code.base+addr(r.U32(at+rangeEnd))
	code.ret, code.direct = code.base+addr(r.U32(at+rangeReturn)), code.start+addr(r.Uint(at+l.directEntry, l.directEntrySize))
	if pc >= code.end && bytes.Equal(r.Bytes(pc, len(opFarJump)), opFarJump) {
		return &wasmCode{layout: code.layout, kind: wasmIsland, start: pc, end: pc + addr(len(opFarJump))}
	}
	if code.kind == wasmOtherStub && code.ret == code.base {
		// Two kinds have no ret, and the versions number them differently.
		if code.kind = wasmThrow; r.U8(code.start) == opJump {
			code.kind = wasmIsland
		}
	}
	if r.Err() != nil || pc >= code.end || code.kind == wasmFunction && (code.direct > code.ret || code.ret >= code.end) {
		return nil
	}
	return &code
}

// follow returns the address of the field that a path leads to.
func follow(r *target.Reader, object addr, p path) addr {
	for _, offset := range p[:len(p)-1] {
		object = r.Word(object + offset)
	}
	return object + p[len(p)-1]
}

// A vector is the elements of a mozilla::Vector.
type vector struct {
	start, stride addr
	length        int
}

func readVector(r *target.Reader, at, stride addr) vector {
	const lengthOffset = 8
	return vector{start: r.Word(at), stride: stride, length: int(r.U32(at + lengthOffset))}
}

func (s vector) at(i int) addr { return s.start + addr(i)*s.stride }

// last returns the index of the last element that is not past a key, or -1.
func (s vector) last(notPast func(element addr) bool) int {
	return sort.Search(s.length, func(i int) bool { return !notPast(s.at(i)) }) - 1
}
