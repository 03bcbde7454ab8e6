package v8

import "github.com/jitbt/jitbt/internal/unwind"

// Code implements unwind.CodeFinder.
func (f *frame) Code() unwind.Code {
	switch {
	case f.inBuiltin():
		return unwind.Code{Start: f.builtin.Start, End: f.builtin.Start + f.builtin.Size, Shared: f.builtin.Name}
	case !f.layout.ReadsHeap():
		return unwind.Code{}
	case f.kind.isWasm() && f.stop == nil:
		return f.wasm.Code(f.pc, f.word(f.fp, wasmInstanceSlot))
	}
	if c, found := f.code.At(f.pc); found {
		return unwind.Code{Start: c.Start, End: c.Start + c.Size}
	}
	if f.stop != nil {
		return f.wasm.Code(f.pc, f.stop.instances[:]...)
	}
	return unwind.Code{}
}
