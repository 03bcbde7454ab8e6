package v8

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// A wasmCode is one piece of a module's machine code.
type wasmCode struct {
	// object is the WasmCode, module its NativeModule, and instance the one through which it was found.
	object, module, instance, start addr
}

const (
	maxTreeDepth = 64
	// maxWasmFunctions is V8's limit.
	maxWasmFunctions = 1_000_000
)

func (p path) follow(r *target.Reader, from addr) addr {
	for _, offset := range p {
		from = r.Word(from.Add(offset))
	}
	return from
}

// wasmCodeAt finds the code at pc, if the word is an instance of its module.
func (r *runtime) wasmCodeAt(pc, instance addr) (wasmCode, bool) {
	l, read := r.layout.code.wasm, r.mem.Reader()
	if l == nil || r.typeOf(instance) < 0 {
		return wasmCode{}, false
	}
	module := l.toModule.follow(read, instance)
	holds := func(object addr) (wasmCode, bool) {
		if object == 0 {
			return wasmCode{}, false
		}
		start := read.Word(object + wasmCodeStart)
		ok := pc-start < addr(read.U32(object.Add(l.codeSize))) && read.Word(object+wasmCodeModule) == module
		return wasmCode{object, module, instance, start}, ok && read.Err() == nil
	}
	if c, ok := holds(lastInTree(read, read.Word(module.Add(l.codeTreeRoot)), pc)); ok || read.Err() != nil {
		return c, ok
	}
	fresh := r.codes.newWasm.Get(r.mem, module, func() []wasmCode { return r.newWasmCode(module) })
	after, _ := slices.BinarySearchFunc(fresh, pc+1, func(c wasmCode, pc addr) int { return cmp.Compare(c.start, pc) })
	if after == 0 {
		return wasmCode{}, false
	}
	return holds(fresh[after-1].object)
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

// newWasmCode lists by address the code that is not yet in a module's tree.
func (r *runtime) newWasmCode(module addr) (codes []wasmCode) {
	read, vector := r.mem.Reader(), module.Add(r.layout.code.wasm.newCode)
	first, end := read.Word(vector), read.Word(vector+wordSize)
	// A function may have code of both tiers.
	if end-first > 2*maxWasmFunctions*wordSize {
		return nil
	}
	for at := first; at < end && read.Err() == nil; at += wordSize {
		if object := read.Word(at); object != 0 && read.Word(object+wasmCodeModule) == module {
			codes = append(codes, wasmCode{object: object, start: read.Word(object + wasmCodeStart)})
		} else if object != 0 {
			return nil
		}
	}
	slices.SortFunc(codes, func(a, b wasmCode) int { return cmp.Compare(a.start, b.start) })
	return codes
}

// wasmTables returns the code's position table and its records of inlined calls.
func (l *wasmLayout) wasmTables(r *target.Reader, c wasmCode) (positions, inlined []byte) {
	size := func(field int64) int { return int(r.U32(c.object.Add(field))) }
	at := r.Word(c.object.Add(l.codeTables)) + addr(size(l.protectedSize)+size(l.relocationSize))
	return r.Bytes(at, size(l.positionsSize)), r.Bytes(at+addr(size(l.positionsSize)), size(l.inlinedSize))
}

func (l *wasmLayout) isFunction(r *target.Reader, c wasmCode) bool {
	return r.U8(c.object.Add(l.codeFlags))&l.kindMask == 0
}

// bodyOffset returns where a function's body starts in its module's bytes.
func (l *wasmLayout) bodyOffset(r *target.Reader, module addr, function int) int {
	vector := r.Word(module.Add(l.moduleInfo)).Add(l.functions)
	at := r.Word(vector) + addr(function)*wasmFunctionSize
	if function < 0 || at >= r.Word(vector+wordSize) {
		r.Failf("the module has no function %d", function)
	}
	return int(r.U32(at + wasmFunctionBody))
}
