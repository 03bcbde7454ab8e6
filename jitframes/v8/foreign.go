package v8

// wasmExitFrame is the one kind of exit that generated code makes for itself.
const wasmExitFrame frameKind = "WasmExit"

// maxMarker is above every word that marks a typed frame.
const maxMarker = 128

// isForeign reports whether generated code belongs to something else in the
// process, such as an addon's JIT. Walking it by rbp could skip frames unnoticed.
func (r *runtime) isForeign(f *frame, sp addr) bool {
	if r.mayRunGeneratedCode(f.fp) {
		return false
	}
	// A prologue has linked its frame before it has marked it.
	if f.interrupted && f.fp-sp <= 2*wordSize && r.mayRunGeneratedCode(r.mem.Reader().Word(f.fp+callerFPSlot)) {
		return false
	}
	if !r.layout.readsHeap() {
		return true
	}
	_, known := r.codeAt(f.pc)
	return !known
}

// mayRunGeneratedCode reports whether fp is a frame that V8's generated code may
// have made, or been called from. From an exit frame only native code is called.
func (r *runtime) mayRunGeneratedCode(fp addr) bool {
	read := r.mem.Reader()
	marker, function := read.Word(fp.Add(r.layout.markerSlot)), read.Word(fp.Add(r.layout.functionSlot))
	switch kind, _ := r.kindAt(fp); {
	case kind == scriptFrame && r.layout.readsHeap():
		return r.isFunction(function)
	case kind == scriptFrame:
		return isObject(marker) && isObject(function)
	case kind == unknownFrame:
		return len(r.layout.meta) == 0 && marker != 0 && marker < maxMarker
	default:
		return kind == wasmExitFrame || !kind.isExit()
	}
}
