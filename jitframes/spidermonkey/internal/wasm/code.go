// Package wasm finds, unwinds and names the frames of SpiderMonkey's WebAssembly.
//
// They keep a chain of frame pointers in every version:
//
//	fp+8  return address (at fp+16 in version 78, above the instance's TlsData)
//	fp    the caller's frame pointer
//
// Functions are joined to the rest by stubs: entries from C++ and from JIT code, exits to both, thunks
// for builtins, and the stubs of traps and throws. Those move sp and fp in many ways, but are short, so they
// are run ahead to their return. Only Ion calls a function directly, under an exit header that nothing returns through.
package wasm

import (
	"bytes"
	"sort"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

type addr = target.Addr

const wordSize = target.WordSize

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
	rangeBegin, rangeReturn, rangeEnd, rangeFunction = 0, 4, 8, 12

	rangeKindGap = 4 // from its kind to its end
)

// rangeKind is CodeRange::Kind, as far as all versions agree.
type rangeKind uint8

const (
	function rangeKind = iota
	nativeEntry
	jitEntry
	nativeExit
	jitExit
	builtinThunk
	trapExit
	otherStub // any later kind, of which these two are told by their code
	throwStub
	island // jumps that extend the reach of calls
)

// Code is one function or stub.
type Code struct {
	decode.Range[addr]
	layout   *layout.Wasm
	kind     rangeKind
	entry    addr // of the code map
	tables   addr
	base     addr // what offsets into code count from
	direct   addr // where a direct call enters a function
	ret      addr // a function's only return
	function uint32
}

// Statics remembers across stops where the engine points to its tables.
type Statics struct {
	Start, End      addr // the engine's module
	codeMap, thunks addr
}

// A Map is the WebAssembly code at one stop.
type Map struct {
	*jitcode.Map
	Statics *Statics
	search  target.Memo[bool]
	code    target.Cache[addr, *Code]
	calls   target.Cache[Place, []unwind.Call]
}

// At returns the WebAssembly code that holds pc, or nil.
func (m *Map) At(pc addr) *Code {
	return m.code.Get(m.Mem, pc, func() *Code {
		code := m.lookUp(pc)
		// Programs without WebAssembly never pay for the search.
		if code == nil && m.IsExecutable(pc) && m.BlockAt(pc) == nil && m.search.Get(m.Mem, m.findStatics) {
			code = m.lookUp(pc)
		}
		return code
	})
}

// findStatics reports whether either table is known. It tries every pointer, so a fault counts only if it may hide one.
func (m *Map) findStatics() bool {
	s := m.Statics
	fault := m.Mem.Probe(func() {
		for at := s.End&^(wordSize-1) - wordSize; at > s.Start && s.End-at < maxStatics && (s.codeMap == 0 || s.thunks == 0); at -= wordSize {
			switch object, _ := m.Mem.Word(at); {
			case !process.IsPointer(object) || m.InEngine(object) || !m.IsMapped(object):
			case s.codeMap == 0 && m.isCodeMap(object):
				s.codeMap = at
			case s.thunks == 0 && m.isThunks(object):
				s.thunks = at
			}
		}
	})
	if s.codeMap == 0 || s.thunks == 0 {
		m.Mem.NoteFault(fault)
	}
	return s.codeMap != 0 || s.thunks != 0
}

func (m *Map) isCodeMap(at addr) bool {
	r := m.Mem.Reader()
	written, current := r.Word(at+mapWritten), r.Word(at+mapCurrent)
	return min(written, current) == at+mapFirst && max(written, current) == at+mapSecond
}

func (m *Map) isThunks(at addr) bool {
	r := m.Mem.Reader()
	base, length := r.Word(at+thunksBase), r.Word(at+thunksLength)
	if base%jitcode.Alignment != 0 || !process.IsPointer(base) || length > process.MaxCodeSize || !m.IsExecutable(base) {
		return false
	}
	first := r.Word(at + thunksRanges)
	begin, ret, end := r.U32(first+rangeBegin), r.U32(first+rangeReturn), r.U32(first+rangeEnd)
	return begin < ret && ret < end && addr(end) < length && m.Decode(base+addr(ret)).Control == isa.Return
}

func (m *Map) lookUp(pc addr) *Code {
	if m.Layout.WasmCandidates == nil {
		return m.lookUpWith(&m.Layout.Wasm, pc)
	}
	for _, l := range m.Layout.WasmCandidates {
		if code := m.lookUpWith(l, pc); code != nil {
			m.Layout.Wasm = *l
			return code
		}
	}
	return nil
}

func (m *Map) lookUpWith(l *layout.Wasm, pc addr) *Code {
	if r := m.Mem.Reader(); m.Statics.thunks != 0 {
		thunks := r.Word(m.Statics.thunks)
		if base := r.Word(thunks + thunksBase); pc-base < r.Word(thunks+thunksLength) {
			return m.rangeAt(r, Code{layout: l, base: base}, thunks+thunksRanges, pc)
		}
	}
	if m.Statics.codeMap == 0 {
		return nil
	}
	r := m.Mem.Reader()
	entries := readVector(r, r.Word(r.Word(m.Statics.codeMap)+mapCurrent), wordSize)
	i := entries.last(func(at addr) bool { return r.Word(l.Base.At(r, r.Word(at))) <= pc })
	if i < 0 {
		return nil
	}
	code := Code{layout: l, entry: r.Word(entries.at(i))}
	if code.base = r.Word(l.Base.At(r, code.entry)); pc-code.base >= addr(r.U32(l.Length.At(r, code.entry))) {
		return nil
	}
	if l.Kind.Known() && r.U32(l.Kind.At(r, code.entry)) == 0 {
		return m.rangeAt(r, code, l.StubRanges.At(r, code.entry), pc)
	}
	code.tables = l.Tables.From(r, code.entry)
	return m.rangeAt(r, code, l.Ranges.At(r, code.tables), pc)
}

// rangeAt completes code from the one of a vector of CodeRanges that holds pc.
func (m *Map) rangeAt(r *target.Reader, code Code, vector, pc addr) *Code {
	l, offset := code.layout, func(at addr) addr { return code.base + addr(r.U32(at)) }
	ranges := readVector(r, vector, l.RangeSize.Get(r))
	if first, second := ranges.at(0), ranges.at(1); ranges.length > 1 &&
		(r.U32(second+rangeBegin) < r.U32(first+rangeEnd) || r.U32(second+rangeEnd) <= r.U32(second+rangeBegin)) {
		return nil // they are not of this layout's size
	}
	i := ranges.last(func(at addr) bool { return offset(at+rangeBegin) <= pc })
	if i < 0 {
		return nil
	}
	at := ranges.at(i)
	code.kind, code.function = min(rangeKind(r.U8(ranges.at(i+1)-rangeKindGap)), otherStub), r.U32(at+rangeFunction)
	code.Start, code.ret, code.End = offset(at+rangeBegin), offset(at+rangeReturn), offset(at+rangeEnd)
	code.direct = code.Start + addr(r.Uint(l.DirectEntry.At(r, at), l.DirectEntrySize.Get(r)))
	if pc >= code.End && bytes.Equal(r.Bytes(pc, len(m.FarJump)), m.FarJump) {
		code.kind, code.Start, code.End = island, pc, pc+addr(len(m.FarJump))
	} else if code.kind == otherStub && code.ret == code.base {
		// Two kinds have no return, and the versions number them differently.
		first := m.Decode(code.Start)
		if code.kind = throwStub; first.Control == isa.Jump {
			code.kind = island
		} else if first.Control == isa.Invalid {
			return nil
		}
	}
	if r.Err() != nil || pc >= code.End || code.kind == function && (code.direct > code.ret || code.ret >= code.End) {
		return nil
	}
	return &code
}

// A vector is the elements of a mozilla::Vector.
type vector struct {
	start          addr
	stride, length int
}

func readVector(r *target.Reader, at addr, stride int) vector {
	const lengthOffset = 8
	return vector{r.Word(at), stride, int(r.U32(at + lengthOffset))}
}

func (s vector) at(i int) addr { return s.start + addr(i*s.stride) }

// last returns the index of the last element that is not past a key, or -1.
func (s vector) last(notPast func(element addr) bool) int {
	return sort.Search(s.length, func(i int) bool { return !notPast(s.at(i)) }) - 1
}
