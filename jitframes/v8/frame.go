package v8

import (
	"strings"

	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

// A frameKind is V8's name for the type that a frame holds.
type frameKind string

const (
	// scriptFrame holds a context and a function, and no type.
	scriptFrame  frameKind = "Script"
	unknownFrame frameKind = "Unknown"
	regexpFrame  frameKind = "Irregexp"
	// wasmExitFrame is the one kind of exit that generated code makes for itself.
	wasmExitFrame frameKind = "WasmExit"
)

func (k frameKind) isEntry() bool { return k == "Entry" || k == "ConstructEntry" }
func (k frameKind) isExit() bool  { return strings.HasSuffix(string(k), "Exit") }

// isWasm counts the first frame in a piece of a growable stack too.
func (k frameKind) isWasm() bool { return k == "Wasm" || k == "WasmSegmentStart" }

// switchesStacks is true of the first frame of a JSPI stack, by its earlier and later names.
func (k frameKind) switchesStacks() bool { return k == "StackSwitch" || k == "WasmJspi" }

// A frame is V8's unwind.Activation.
type frame struct {
	*runtime
	// pc is an address within the running instruction: the LookupPC.
	pc, fp      addr
	interrupted bool
	kind        frameKind
	// builtin is the code at pc, if that is in the blob.
	builtin code.Builtin
	// stop says how the frame differs from a complete one, if it does.
	stop *stop
	walkState
}

// walkState is what each frame of a walk passes on to the next.
type walkState struct {
	// root is the root register, which V8's frames do not save. So it is known only at the innermost of a run.
	root addr
	// deoptimisingSP is the sp of the frame that has called the deoptimiser.
	deoptimisingSP addr
	// handler has been stopped, and its interpreted frame is yet to come.
	handler *runningHandler
}

func (f *frame) inBuiltin() bool { return f.builtin.Start != 0 }

// kindAt reads the kind of the complete frame at fp.
func (r *runtime) kindAt(fp addr) (frameKind, error) {
	marker, err := r.mem.Word(fp.Add(markerSlot))
	if err == nil && !heap.IsSmi(marker) {
		return scriptFrame, nil
	}
	if kind, ok := r.layout.FrameTypes[int(marker>>1)]; ok && err == nil {
		return frameKind(kind), nil
	}
	return unknownFrame, err
}

// bytecodeArray returns the slot in which a script frame of Ignition or Sparkplug has that.
func (r *runtime) bytecodeArray(fp addr) (addr, error) {
	read := r.mem.Reader()
	return read.Word(r.layout.Frame.Bytecode.At(read, fp)), read.Err()
}

// isInterpreted reports whether the script frame at fp has the interpreter's layout.
func (r *runtime) isInterpreted(fp addr) bool {
	array, _ := r.bytecodeArray(fp)
	return r.heap.Is(array, r.layout.Type.Bytecode)
}

// mayRunGeneratedCode reports whether fp is a frame that V8's generated code may
// have made, or been called from. From an exit frame only native code is called.
func (r *runtime) mayRunGeneratedCode(fp addr) bool {
	const maxMarker = 128 // above every word that marks a typed frame
	marker, function := r.word(fp, markerSlot), r.word(fp, functionSlot)
	switch kind, _ := r.kindAt(fp); {
	case kind == scriptFrame:
		// Where the heap cannot be read, the tags must do.
		isFunction := false
		fault := r.mem.Probe(func() { isFunction = r.heap.IsFunction(function) })
		return isFunction || (fault != nil || !r.layout.ReadsHeap()) && heap.IsObject(marker) && heap.IsObject(function)
	case kind == unknownFrame:
		return !r.layout.HasMetadata() && marker != 0 && marker < maxMarker
	default:
		return kind == wasmExitFrame || !kind.isExit()
	}
}
