package v8

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// namesState remembers what naming has read.
type namesState struct {
	functions  target.Cache[addr, *function]
	scripts    target.Cache[addr, *script]
	bytecodes  target.Cache[addr, *bytecode]
	signatures target.Cache[addr, *signature] // by SharedFunctionInfo
	classes    target.Cache[addr, string]     // by map
	sizes      *bytecodeSizes
	// provenRules holds the one position rule that fitted some bytecode.
	provenRules []positionRule
}

// A functionKind is V8's FunctionKind, the low bits of a SharedFunctionInfo's flags.
type functionKind uint32

const (
	functionKindMask = 0x1f

	arrowFunction      functionKind = 11
	asyncArrowFunction functionKind = 12

	// A wrapped function is a whole file with parameters given apart, as a CommonJS module is.
	syntaxKindMask = 7 << 7
	wrappedSyntax  = 4 << 7
)

// A function is what is known of a callee without a frame.
type function struct {
	shared addr
	name   string
	err    error // why there is no name
	// script is nil for a builtin or a function of the embedder.
	script          *script
	scope           addr
	kind            functionKind
	isTop, wrapsAll bool
}

// sharedOf returns the SharedFunctionInfo of a JSFunction.
func (h heap) sharedOf(closure addr) addr {
	switch {
	case h.isFunction(closure):
	case isObject(closure) && h.isAbsent(closure):
		h.Failf("the process has no memory at %v; a forked child lacks V8's heap", closure)
	default:
		h.Failf("%v is not a function", closure)
	}
	return h.field(closure, h.layout.names.shared.inFunction)
}

// isAbsent reports whether an address lies in no mapping. V8 has the kernel leave its own out of a fork.
func (r *runtime) isAbsent(at addr) bool {
	_, mapped := r.space.Mapping(at)
	return !mapped && len(r.space.Mappings()) > 0
}

// function describes a callee: a JSFunction, or else a SharedFunctionInfo, which
// lacks a name that was computed or defined at run time.
func (r *runtime) function(callee addr) *function {
	return r.names.functions.Get(r.mem, callee, func() *function {
		h, f := r.heap(), &function{shared: callee}
		var name string
		h.check(func() { name = h.readFunction(f, callee) })
		if f.err = h.Err(); f.err == nil {
			f.name = cmp.Or(name, f.placeholder())
		}
		return f
	})
}

// isLost reports whether the name is unknown because memory cannot be read.
func (f *function) isLost() bool { return errors.As(f.err, new(*target.ReadError)) }

// isWasmExport reports whether the function only leads into WebAssembly.
func (f *function) isWasmExport() bool {
	return f.script != nil && strings.HasPrefix(f.script.file, "wasm://")
}

// readFunction fills in all but the name, which it returns.
func (h heap) readFunction(f *function, callee addr) string {
	if h.typeOf(callee) != h.layout.names.shared.instanceType {
		f.shared = h.sharedOf(callee)
	}
	h.readShared(f)
	name, defined := h.definedName(callee)
	if !defined {
		name = h.declaredName(f)
	}
	if name == "" && f.script != nil && f.script.flagsErr != nil {
		h.Fail(f.script.flagsErr)
	}
	return name
}

func (h heap) readShared(f *function) {
	l := &h.layout.names.shared
	if h.typeOf(f.shared) != l.instanceType {
		h.Failf("%v does not describe a function", f.shared)
	}
	flags := h.U32(fieldAt(f.shared, l.flags))
	f.kind, f.wrapsAll = functionKind(flags&functionKindMask), flags&syntaxKindMask == wrappedSyntax
	f.scope = h.field(f.shared, l.nameOrScope)
	script := h.field(f.shared, l.script)
	if h.typeOf(script) == l.debugInfoType {
		script = h.field(script, debugInfoScript)
	}
	switch h.typeOf(script) {
	case h.layout.names.script.instanceType:
		f.script = h.script(script)
		f.isTop = h.U32(fieldAt(f.shared, l.flags+literalIDAfterFlags)) == 0
	case h.layout.names.value.oddballType:
	default:
		h.Failf("%v is not a script", script)
	}
}

// definedName reads the "name" property of a closure that has its own.
func (r *runtime) definedName(callee addr) (string, bool) {
	if !r.isFunction(callee) {
		return "", false
	}
	h := r.heap()
	name := h.ownProperty(callee, "name")
	if !r.isString(name) {
		return "", false
	}
	return h.name(name), h.Err() == nil
}

// declaredName returns the name that the parser saw or inferred.
func (h heap) declaredName(f *function) string {
	if name, ok := h.layout.names.initializers[f.kind]; ok {
		return name
	}
	switch {
	case f.isTop, f.scope == 0:
		return ""
	case h.isString(f.scope):
		return h.name(f.scope)
	}
	return h.scopeName(h.scope(f.scope))
}

// placeholder stands for the name of a function that has none.
func (f *function) placeholder() string {
	switch {
	case f.script != nil && f.script.isEval:
		return "eval"
	case f.isTop:
		return "<top>"
	}
	return "<anonymous>"
}

// call starts a call of the function, with no line.
func (f *function) call(kind string) unwind.Call {
	call := unwind.Call{Runtime: runtimeName, Kind: kind, Function: f.name}
	call.DoubtIf(unwind.Function, f.err)
	if f.script != nil {
		call.File = f.script.file
		call.DoubtIf(unwind.File, f.script.fileErr)
	}
	return call
}
