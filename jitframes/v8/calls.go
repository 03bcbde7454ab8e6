package v8

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

// unknownTier is the kind of a script call whose code cannot be identified.
const unknownTier = "jit"

var (
	errUnknownCode   = errors.New("the code is not known")
	errBetweenCodes  = errors.New("the frame has left the code that it ran")
	errRegexpUnbuilt = unwind.Caveatf("pattern unknown: its frame is not built")
	errNoNames       = unwind.Caveatf("names unsupported")
)

// Calls implements unwind.Activation.
func (f *frame) Calls(*unwind.Frame) (calls []unwind.Call) {
	switch {
	case !f.layout.ReadsHeap():
		calls = f.unnamedCall()
	case f.stop == nil:
		calls = f.completeCalls()
	case f.stop.handler != nil, f.stop.rebuilt:
		calls = f.scriptCall(code.Ignition, f.interpreterPlace())
	case !f.stop.unbuilt:
		// The builtin's name says why the function has no line.
		call, unknown := f.heap.Function(f.stop.function).Call(unknownTier), unwind.Line|unwind.InlinedCalls
		if strings.HasPrefix(f.builtin.Name, "Baseline") || strings.HasPrefix(f.builtin.Name, "Interpreter") {
			unknown = unwind.Line
		}
		call.Doubt(unknown, errBetweenCodes)
		calls = append(internal(f.builtin.Name), call)
	case f.inBuiltin():
		calls = internal(f.builtin.Name)
	default:
		calls = f.unbuiltCalls()
	}
	calls[0].SharesCode = f.inBuiltin()
	return calls
}

func internal(kind string) []unwind.Call { return unwind.InternalCall(heap.RuntimeName, kind) }

// doubted stands for a script call of which only the kind is known.
func doubted(kind string, part unwind.Part, cause error) []unwind.Call {
	return []unwind.Call{{Runtime: heap.RuntimeName, Kind: kind, Doubts: []unwind.Doubt{{Part: part, Cause: cause}}}}
}

func (f *frame) callee() *heap.Function { return f.heap.Function(f.word(f.fp, functionSlot)) }

// scriptCall describes a complete script frame whose code keeps its arguments in their slots.
func (f *frame) scriptCall(kind string, place heap.Place) []unwind.Call {
	call := f.callee().CallAt(kind, place)
	call.Scope = &scope{frame: f, place: place}
	return []unwind.Call{call}
}

// completeCalls lists what a fully built frame stands for.
func (f *frame) completeCalls() []unwind.Call {
	switch {
	case !f.inBuiltin() && f.kind.isWasm():
		calls, err := f.wasm.Calls(f.pc, f.interrupted, f.word(f.fp, wasmInstanceSlot))
		if err != nil {
			return doubted(code.Wasm, unwind.Name|unwind.Line|unwind.InlinedCalls, err)
		}
		return calls
	case !f.inBuiltin() && f.kind == regexpFrame:
		return f.regexpCall()
	case !f.inBuiltin() && f.kind == scriptFrame:
		return f.compiledCalls()
	case f.kind == scriptFrame:
		return f.builtinCalls()
	case f.kind == "BuiltinExit":
		return f.builtinExitCall()
	case strings.HasPrefix(string(f.kind), "JavaScriptBuiltinContinuation") && f.callee().IsVisible():
		// It stands for a builtin that was inlined in deoptimised code.
		return []unwind.Call{f.callee().CallAt(code.BuiltinKind, heap.Place{Err: code.ErrNoPosition})}
	}
	return f.ownCall()
}

// compiledCalls names a script frame in generated code.
func (f *frame) compiledCalls() []unwind.Call {
	switch c, _ := f.code.At(f.pc); {
	case c.Kind == code.Maglev, c.Kind == code.Turbofan:
		return f.optimisedCalls(c)
	case c.Kind == code.Sparkplug:
		array, _ := f.bytecodeArray(f.fp)
		return f.scriptCall(c.Kind, f.code.SparkplugPlace(c, array, f.pc))
	case c.Kind == code.Ignition:
		return f.scriptCall(c.Kind, f.interpreterPlace())
	case c.Kind == code.Regexp:
		return f.regexpCall()
	case c.Kind == code.JSToWasm, f.callee().IsWasmExport():
		return internal(code.JSToWasm)
	}
	return f.unknownCodeCall(f.code.Err())
}

// builtinCalls names a script frame that is in a builtin.
func (f *frame) builtinCalls() []unwind.Call {
	switch {
	case f.builtin.Role == code.Interprets:
		return f.scriptCall(code.Ignition, f.interpreterPlace())
	case strings.Contains(f.builtin.Name, "JSToWasm"), f.builtin.Name == "WasmPromising", f.callee().IsWasmExport():
		// Its function is the export, which the WebAssembly frame above stands for.
	case !f.callee().IsBuiltin():
		return f.unknownCodeCall(f.builtin.Err)
	case f.callee().IsVisible():
		return f.scriptCall(code.BuiltinKind, heap.Place{})
	}
	return f.ownCall()
}

func (f *frame) unknownCodeCall(cause error) []unwind.Call {
	call := f.callee().Call(unknownTier)
	call.Doubt(unwind.Line|unwind.InlinedCalls, cmp.Or(cause, errUnknownCode))
	return []unwind.Call{call}
}

// regexpCall names a regular expression as a literal would.
func (f *frame) regexpCall() []unwind.Call {
	r := f.heap.Reader()
	literal := r.Regexp(r.Word(f.fp.Add(f.uses.regexpSlot)))
	if r.Err() != nil {
		return doubted(code.Regexp, unwind.Name, unwind.Caveatf("pattern unknown: %w", r.Err()))
	}
	return []unwind.Call{{Runtime: heap.RuntimeName, Kind: code.Regexp, Function: literal}}
}

// builtinExitCall names the frame through which a script called a builtin such as JSON.parse.
func (f *frame) builtinExitCall() []unwind.Call {
	callee := f.heap.Function(f.word(f.fp, exitCalleeSlot))
	if callee.IsBuiltin() && callee.IsVisible() {
		call := callee.Call(code.BuiltinKind)
		call.Scope = unwind.ScopeFunc(f.exitArgs)
		return []unwind.Call{call}
	}
	calls := f.ownCall()
	if callee.IsUnreadable() {
		calls[0].Doubt(unwind.ScriptCalls, callee.Err)
	}
	return calls
}

// unbuiltCalls names generated code from its pc.
func (f *frame) unbuiltCalls() (calls []unwind.Call) {
	switch c, found := f.code.At(f.pc); {
	case c.Kind == code.Maglev, c.Kind == code.Turbofan:
		return f.siteCalls(c, f.code.SiteAt(c, f.pc, f.interrupted))
	case c.Kind == code.Sparkplug:
		// Its code does not lead to its function, but it is frameless only on entry.
		function := f.heap.Function(f.stop.function)
		if f.heap.IsFunction(f.stop.function) && f.heap.Reader().Field(function.Shared, f.layout.Shared.Data) == c.Object {
			return []unwind.Call{function.CallAt(c.Kind, f.code.BytecodePlace(function.Shared, code.FunctionEntry))}
		}
		return doubted(c.Kind, unwind.Function, nil)
	case c.Kind == code.Regexp:
		return doubted(c.Kind, unwind.Name, errRegexpUnbuilt)
	case c.Kind == code.JSToWasm:
		return internal(c.Kind)
	case !found:
		for _, instance := range f.stop.instances {
			if calls, _ = f.wasm.Calls(f.pc, f.interrupted, instance); calls != nil {
				return calls
			}
		}
	}
	return internal("Stub")
}

// unnamedCall says what can be said of a frame without reading the heap.
func (f *frame) unnamedCall() []unwind.Call {
	switch {
	case f.builtin.Role == code.Interprets:
		return doubted(code.Ignition, unwind.Function, errNoNames)
	case f.inBuiltin(), f.kind != scriptFrame && f.kind != unknownFrame:
		return f.ownCall()
	}
	return doubted(unknownTier, unwind.Function, errNoNames)
}

// ownCall shows a frame of V8's own by its type, or by its builtin where the type says little.
func (f *frame) ownCall() []unwind.Call {
	if f.kind == scriptFrame || f.kind == unknownFrame || strings.Contains(string(f.kind), "Stub") {
		return internal(cmp.Or(f.builtin.Name, string(f.kind)))
	}
	return internal(string(f.kind))
}
