package v8

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// The kinds of call that no codeKind gives.
const (
	builtinTier = "builtin"
	wasmTier    = "wasm"
	// unknownTier is for a script frame in generated code that cannot be identified.
	unknownTier = "jit"
)

var (
	errUnknownCode = errors.New("the code is not known")
	errNoNames     = unwind.Caveatf("names unsupported")
)

func (f *frame) Calls(*unwind.Frame) (calls []unwind.Call) {
	switch r := f.runtime; {
	case !r.layout.readsHeap():
		calls = unnamedCall(f)
	case f.stop != nil:
		calls = r.stopCalls(f)
	default:
		calls = r.completeCalls(f)
	}
	if f.inBuiltin() {
		calls[len(calls)-1].SharesCode = true
	}
	return calls
}

// completeCalls lists what a fully built frame stands for.
func (r *runtime) completeCalls(f *frame) []unwind.Call {
	if !f.inBuiltin() {
		if calls := r.compiledCalls(f); calls != nil {
			return calls
		}
	}
	callee := r.calleeAt(f.fp)
	switch f.kind {
	case scriptFrame:
		return r.scriptCall(f, callee)
	case builtinExitFrame:
		return r.builtinExitCall(f)
	case continuationFrame, catchContinuationFrame:
		if r.isVisible(callee) {
			return []unwind.Call{r.callAt(callee, builtinTier, noScriptOffset)}
		}
	}
	return f.ownCall()
}

// scriptCall names a script frame that is in a builtin, or in code that is not known.
func (r *runtime) scriptCall(f *frame, callee addr) []unwind.Call {
	switch {
	case roleOf(f.builtin.name) == interprets:
		return []unwind.Call{r.interpretedCall(f.fp)}
	case strings.Contains(f.builtin.name, "JSToWasm"), f.builtin.name == "WasmPromising":
		// Its function is the export, which the WebAssembly frame above stands for.
	case !f.inBuiltin() && r.function(callee).isWasmExport():
		return unwind.InternalCall(runtimeName, string(jsToWasmCode))
	case !f.inBuiltin() || !r.isBuiltinFunction(callee):
		call := r.function(callee).call(unknownTier)
		call.DoubtIf(unwind.Line|unwind.InlinedCalls, errUnknownCode)
		return []unwind.Call{call}
	case r.isVisible(callee):
		return []unwind.Call{r.builtinCall(f.fp)}
	}
	return f.ownCall()
}

// isInterpreted reports whether the script frame at fp has the interpreter's layout.
func (r *runtime) isInterpreted(fp addr) bool {
	return r.typeOf(r.mem.Reader().Word(fp.Add(r.layout.bytecodeArraySlot))) == r.layout.bytecodeArrayType
}

// isBuiltinFunction reports whether a callee is known to have no script.
func (r *runtime) isBuiltinFunction(callee addr) bool {
	f := r.function(callee)
	return f.err == nil && f.script == nil
}

// nativeFlag, in a SharedFunctionInfo, marks the builtins that scripts can call by name.
const nativeFlag = 1 << 5

// isVisible reports whether V8's own traces show a callee. They leave out helpers,
// and the embedder's functions, which have native frames.
func (r *runtime) isVisible(callee addr) bool {
	if !r.isBuiltinFunction(callee) {
		return true
	}
	return r.heap().U32(fieldAt(r.function(callee).shared, r.layout.names.shared.flags))&nativeFlag != 0
}

// The caller of a builtin that is written in C++ pushes these below the receiver.
const (
	exitCalleeSlot = 24
	exitCountSlot  = 32 // a Smi that counts these words and the receiver too
)

// exitExtraWords is how many there are: new.target, callee, count and perhaps padding.
var exitExtraWords = map[version]int{node20: 4, node22: 4, node24: 4, node26: 3}

// builtinExitCall names the frame through which a script called a builtin such as JSON.parse.
func (r *runtime) builtinExitCall(f *frame) []unwind.Call {
	h := r.heap()
	callee := h.Word(f.fp + exitCalleeSlot)
	if function := r.function(callee); h.Err() != nil || function.isLost() {
		calls := f.ownCall()
		calls[0].DoubtIf(unwind.Function, cmp.Or(h.Err(), function.err))
		return calls
	}
	if !r.isBuiltinFunction(callee) || !r.isVisible(callee) {
		return f.ownCall()
	}
	call := r.callAt(callee, builtinTier, noScriptOffset)
	extra, known := exitExtraWords[r.layout.version]
	receiver := f.fp + receiverSlot + addr(extra)*wordSize
	passed, this := smiValue(h.Word(f.fp+exitCountSlot))-extra-1, h.Word(receiver)
	if known && h.Err() == nil && passed >= 0 && passed <= maxArgumentCount {
		call.Scope = unwind.ScopeFunc(func() []value.Variable {
			return r.args(callee, r.receiver(this), passed, func(i int) string { return r.valueAt(receiver + addr(1+i)*wordSize) })
		})
	}
	return []unwind.Call{call}
}

// unnamedCall says what can be said of a frame without reading the heap.
func unnamedCall(f *frame) []unwind.Call {
	call := unwind.Call{Runtime: runtimeName, Kind: unknownTier}
	call.Doubt(unwind.Function, errNoNames)
	switch {
	case roleOf(f.builtin.name) == interprets:
		call.Kind = string(interpreterCode)
	case f.inBuiltin(), f.kind != scriptFrame && f.kind != unknownFrame:
		return f.ownCall()
	}
	return []unwind.Call{call}
}

// ownCall shows a frame of V8's own by its type, or by its builtin where the type says little.
func (f *frame) ownCall() []unwind.Call {
	if f.kind == scriptFrame || f.kind == unknownFrame || strings.Contains(string(f.kind), "Stub") {
		return unwind.InternalCall(runtimeName, cmp.Or(f.builtin.name, string(f.kind)))
	}
	return unwind.InternalCall(runtimeName, string(f.kind))
}
