// Package wasm names the calls in V8's WebAssembly code, and finds the stacks of its own on which that may run.
//
// The code is not in the heap. A frame holds its instance, which leads to a C++
// NativeModule. That lists each WasmCode by address, and has the module's own bytes.
package wasm

import (
	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

type addr = target.Addr

const (
	wordSize = target.WordSize
	// The first fields of a WasmCode.
	codeModule, codeStart = 0, 8
	// A WasmFunction has the 32-bit offset of its body in the module.
	functionSize, functionBody = 32, 16
	// A node of libstdc++'s std::map.
	treeLeft, treeRight, treeKey, treeValue = 16, 24, 32, 40

	maxTreeDepth = 64
	// maxFunctions is V8's limit.
	maxFunctions = 1_000_000
	// maxTables is four bytes for each of the largest function that V8 accepts.
	maxTables = 32 << 20
)

// Modules reads the modules of one process.
type Modules struct {
	heap     *heap.Heap
	index    *code.Index
	builtins *code.Builtins
	mem      *target.Memory
	layout   *layout.Wasm
	// By NativeModule.
	newCode target.Cache[addr, *decode.Index[addr, addr]]
	names   target.Cache[addr, names]
}

// NewModules reads nothing yet.
func NewModules(h *heap.Heap, index *code.Index, builtins *code.Builtins) *Modules {
	return &Modules{heap: h, index: index, builtins: builtins, mem: h.Space.Mem, layout: &h.Layout.Wasm}
}

// A wasmCode is one piece of a module's machine code.
type wasmCode struct {
	// object is the WasmCode, module its NativeModule, and instance the one through which it was found.
	object, module, instance, start addr
}

func follow(r *target.Reader, from addr, offsets []int64) addr {
	for _, offset := range offsets {
		from = r.Word(from.Add(offset))
	}
	return from
}

// codeAt finds the code at pc, if the word is an instance of its module.
func (m *Modules) codeAt(r *target.Reader, pc, instance addr) (wasmCode, bool) {
	if m.heap.TypeOf(instance) == heap.NoType {
		return wasmCode{}, false
	}
	module := follow(r, instance, m.layout.ToModule)
	holds := func(object addr) (wasmCode, bool) {
		if object == 0 {
			return wasmCode{}, false
		}
		start := r.Word(object + codeStart)
		ok := pc-start < addr(r.U32(m.layout.Code.Size.At(r, object))) && r.Word(object+codeModule) == module
		return wasmCode{object, module, instance, start}, ok && r.Err() == nil
	}
	if c, ok := holds(lastInTree(r, r.Word(m.layout.Module.CodeTree.At(r, module)), pc)); ok || r.Err() != nil {
		return c, ok
	}
	last, _ := m.newCode.Get(m.mem, module, func() *decode.Index[addr, addr] { return m.readNewCode(module) }).Last(pc)
	return holds(last.Value)
}

// lastInTree returns the value of a std::map's last key at or before key, or zero.
func lastInTree(r *target.Reader, node, key addr) (value addr) {
	for depth := 0; node != 0 && depth < maxTreeDepth; depth++ {
		if r.Word(node+treeKey) > key {
			node = r.Word(node + treeLeft)
		} else {
			value, node = r.Word(node+treeValue), r.Word(node+treeRight)
		}
	}
	return value
}

// readNewCode lists by their starts the WasmCodes that are not yet in a module's tree.
func (m *Modules) readNewCode(module addr) *decode.Index[addr, addr] {
	r, codes := m.mem.Reader(), new(decode.Index[addr, addr])
	vector := m.layout.Module.NewCode.At(r, module)
	first, end := r.Word(vector), r.Word(vector+wordSize)
	// A function may have code of both tiers.
	for at := first; at < end && end-first <= 2*maxFunctions*wordSize && r.Err() == nil; at += wordSize {
		if object := r.Word(at); object != 0 {
			if r.Word(object+codeModule) != module {
				break
			}
			start := r.Word(object + codeStart)
			codes.Add(start, start, object)
		}
	}
	return codes
}

// tables returns the code's position table and its records of inlined calls.
func (m *Modules) tables(r *target.Reader, c wasmCode) (positions, inlined []byte) {
	l := &m.layout.Code
	size := func(f layout.Field) int { return int(r.U32(f.At(r, c.object))) }
	at := r.Word(l.Tables.At(r, c.object)) + addr(size(l.Protected)+size(l.Relocations))
	if size(l.Positions)+size(l.Inlined) > maxTables {
		r.Failf("the tables of the code at %v are too large", c.object)
	}
	return r.Bytes(at, size(l.Positions)), r.Bytes(at+addr(size(l.Positions)), size(l.Inlined))
}

// bodyOffset returns where a function's body starts in its module's bytes.
func (m *Modules) bodyOffset(r *target.Reader, module addr, function int) int {
	vector := m.layout.Module.Functions.At(r, r.Word(m.layout.Module.Info.At(r, module)))
	at := r.Word(vector) + addr(function)*functionSize
	if function < 0 || at >= r.Word(vector+wordSize) {
		r.Failf("the module has no function %d", function)
	}
	return int(r.U32(at + functionBody))
}
