package heap

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// RuntimeName is the Runtime of every call.
const RuntimeName = "v8"

// The flags of a SharedFunctionInfo, which start with V8's FunctionKind.
const (
	functionKindMask                              = 0x1f
	arrowFunction, asyncArrowFunction             = 11, 12
	defaultDerivedConstructor, derivedConstructor = 5, 6
	// nativeFlag marks the builtins that scripts can call by name.
	nativeFlag = 1 << 5
	// A wrapped function is a whole file with parameters given apart, as a CommonJS module is.
	syntaxKindMask, wrappedSyntax = 7 << 7, 4 << 7
)

// A Function is what is known of a callee without a frame.
type Function struct {
	// Shared is its SharedFunctionInfo.
	Shared addr
	Name   string
	Err    error // why there is no name
	// Script is nil for a builtin or a function of the embedder.
	Script *Script

	scope addr
	flags uint32
	isTop bool
}

// IsFunction reports whether a word is a JSFunction, of whatever subtype.
func (h *Heap) IsFunction(tagged addr) bool {
	first, known := h.Layout.Type.Function.Lookup()
	last, _ := h.Layout.Type.LastFunction.Lookup()
	t := h.TypeOf(tagged)
	return known && first <= t && t <= last
}

// Function describes a callee: a JSFunction, or else a SharedFunctionInfo, which
// lacks a name that was computed or defined at run time.
func (h *Heap) Function(callee addr) *Function {
	return h.functions.Get(h.Space.Mem, callee, func() *Function {
		r, f := h.Reader(), &Function{Shared: callee}
		var name string
		if f.Err = r.check(func() { name = r.readFunction(f, callee) }); f.Err == nil {
			f.Name = cmp.Or(name, f.placeholder())
		}
		return f
	})
}

// readFunction fills in all but the name, which it returns.
func (r Reader) readFunction(f *Function, callee addr) string {
	l := r.layout
	if !r.heap.Is(callee, l.Type.Shared) {
		f.Shared = r.Expect(r.sharedOf(callee), l.Type.Shared, "the description of a function")
	}
	f.flags, f.scope = r.U32(r.At(f.Shared, l.Shared.Flags)), r.Field(f.Shared, l.Shared.NameOrScope)
	script := r.Field(f.Shared, l.Shared.Script)
	if r.heap.Is(script, l.Type.DebugInfo) {
		script = r.Field(script, l.Shared.DebugScript)
	}
	if !r.heap.Is(script, l.Type.Oddball) {
		if r.Expect(script, l.Type.Script, "a script"); r.Err() == nil {
			f.Script, f.isTop = r.heap.Script(script), r.U32(r.At(f.Shared, l.Shared.LiteralID)) == 0
		}
	}
	name, defined := r.heap.definedName(callee)
	if !defined {
		name = r.declaredName(f)
	}
	if name == "" && f.Script != nil {
		r.Fail(f.Script.flagsErr)
	}
	return name
}

// sharedOf returns the SharedFunctionInfo of a JSFunction.
func (r Reader) sharedOf(closure addr) addr {
	if space := r.heap.Space; !r.heap.IsFunction(closure) {
		// V8 has the kernel leave its mappings out of a fork.
		if _, mapped := space.Mapping(closure); IsObject(closure) && !mapped && len(space.Mappings()) > 0 {
			r.Failf("the process has no memory at %v; a forked child lacks V8's heap", closure)
		}
		r.Get(r.layout.Type.Function)
		r.Failf("%v is not a function", closure)
	}
	return r.Field(closure, r.layout.Shared.InFunction)
}

// definedName reads the "name" property of a closure that has its own.
func (h *Heap) definedName(callee addr) (string, bool) {
	if !h.IsFunction(callee) {
		return "", false
	}
	r := h.Reader()
	name := r.ownProperty(callee, "name")
	if !r.isString(name) {
		return "", false
	}
	return r.name(name), r.Err() == nil
}

// declaredName returns the name that the parser saw or inferred.
func (r Reader) declaredName(f *Function) string {
	initializer := r.layout.Initializers[f.flags&functionKindMask]
	if f.isTop || f.scope == 0 || initializer != "" && r.layout.HasTable() {
		return initializer
	}
	// Without a table the kinds may have other numbers, so a function that has a name keeps it.
	if r.isString(f.scope) {
		return cmp.Or(r.name(f.scope), initializer)
	}
	return cmp.Or(r.scopeName(r.scope(f.scope)), initializer)
}

// placeholder stands for the name of a function that has none.
func (f *Function) placeholder() string {
	switch {
	case f.Script != nil && f.Script.isEval:
		return "eval"
	case f.isTop:
		return "<top>"
	}
	return "<anonymous>"
}

// IsUnreadable reports whether the name is unknown because memory cannot be read.
func (f *Function) IsUnreadable() bool { return errors.As(f.Err, new(*target.ReadError)) }

// IsWasmExport reports whether the function only leads into WebAssembly.
func (f *Function) IsWasmExport() bool {
	return f.Script != nil && strings.HasPrefix(f.Script.File, "wasm://")
}

// IsBuiltin reports whether the function is known to have no script.
func (f *Function) IsBuiltin() bool { return f.Err == nil && f.Script == nil }

// IsVisible reports whether V8's own traces show the function. They leave out
// helpers, and the embedder's functions, which have native frames.
func (f *Function) IsVisible() bool { return !f.IsBuiltin() || f.flags&nativeFlag != 0 }

// Call starts a call of the function, with no line.
func (f *Function) Call(kind string) unwind.Call {
	call := unwind.Call{Runtime: RuntimeName, Kind: kind, Function: f.Name}
	if f.Script == nil {
		call.DoubtIf(unwind.Function, f.Err)
		return call
	}
	call.File, call.Source = f.Script.File, f.Script.handle
	call.DoubtIf(unwind.Name, f.Err)
	call.DoubtIf(unwind.File, f.Script.FileErr)
	return call
}

// A Place is an offset in a script, or the reason why that is unknown.
type Place struct {
	Offset int
	Err    error
}

// CallAt is Call with the line and column of a place.
func (f *Function) CallAt(kind string, place Place) unwind.Call {
	call := f.Call(kind)
	if f.Script != nil {
		if place.Err == nil {
			var at location
			at, place.Err = f.Script.locate(place.Offset)
			call.Line, call.Column, call.OnLongLine = at.line, at.column, at.onLongLine
		}
		if call.DoubtIf(unwind.Line, place.Err); place.Err == nil {
			start := f.start()
			call.Parameters.Line, call.Parameters.Column = start.line, start.column
		}
	}
	return call
}

// start finds the function's parameters. It is zero for the code of a whole file.
func (f *Function) start() location {
	h := f.Script.heap
	if f.isTop || f.isWrapped() {
		return location{}
	}
	return h.starts.Get(h.Space.Mem, f.scope, func() (at location) {
		r := h.Reader()
		if offset := r.span(r.scope(f.scope)).Start; r.Err() == nil {
			at, _ = f.Script.locate(offset)
		}
		return at
	})
}

func (f *Function) isDerivedConstructor() bool {
	kind := f.flags & functionKindMask
	return kind == defaultDerivedConstructor || kind == derivedConstructor
}
