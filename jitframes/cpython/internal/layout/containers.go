package layout

import (
	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
)

// Containers has the objects that hold others. No call on a thread's stack depends on it.
type Containers struct {
	// Modules is an interpreter's sys.modules. HeaderSize is that of every object.
	Modules, HeaderSize Field

	Variables Variables

	Module struct{ State Field }
	Class  struct{ Base, InstanceSize, DictOffset, SharedKeys Field }
	// An Instance with a managed dict has these before its header. Without Values, the low bit of Dict
	// marks an array of values, unless the class has InlineFlag and the array follows the instance.
	Instance struct{ Dict, Values, InlineFlag Field }
	Dict     struct{ Keys, Values Field }
	// Keys has either the Slots of its index or the IndexBits, the logarithm of its size in bytes.
	Keys struct{ Slots, IndexBits, Kind, Count, Index Field }
	// Values is the array of a dict that shares its keys.
	Values  struct{ Items, Valid Field }
	Table   struct{ Used, Mask, Entries Field } // of a set
	WeakRef struct{ Object Field }

	// A Generator, which a coroutine is too, has its Frame and State within it, or else a FramePointer.
	Generator struct{ Frame, State, FramePointer Field }
	// FrameState has values of that state. Those from Delegating up to Running are in an await or a yield from.
	FrameState struct{ Created, Delegating, Running Field }
	// Stack finds the end of a frame's values, by a Pointer or by a Depth from the locals or from Base.
	// Awaited counts slots back from there. State and Bytecode serve a frame that is an object.
	Stack struct{ Pointer, Depth, Base, Awaited, State, Bytecode Field }
	// Task counts from the end of a Future, whose size has changed within branches. Size is the least that follows.
	Task struct{ State, Waiter, Coroutine, Name, Size Field }
	// A Future keeps its first callback apart from the list of the others.
	Future   struct{ FirstCallback, Callbacks Field }
	Callable struct{ Code, Closure, MethodFunction, MethodSelf, BuiltinSelf, PartialFunction, PartialArgs Field }
}

func (l *Layout) addContainers(s sources, known layout.Table, build Build) {
	c, t, o, dwarf := &l.Containers, s.table, s.offsets, layout.DWARF{Types: s.types}
	l.Add(&c.Modules, "Interpreter.modules", s.member("_is.imports.modules", "_is.modules"), o.get("interpreter.imports_modules"), t.Of(856, 888, 944))
	l.Add(&c.HeaderSize, "Object.header_size", l.Object.Type.Plus(target.WordSize))
	header, _ := c.HeaderSize.Lookup()
	member := l.memberAdder(s, known, header)
	member(&c.Module.State, "Module.state", "PyModuleObject.md_state", 16, 16, 16, 16, 16, 8)
	member(&c.Class.InstanceSize, "Type.basicsize", "_typeobject.tp_basicsize", 16)
	member(&c.Class.Base, "Type.base", "_typeobject.tp_base", 240)
	member(&c.Class.DictOffset, "Type.dictoffset", "_typeobject.tp_dictoffset", 272)
	member(&c.Class.SharedKeys, "Type.cached_keys", "_heaptypeobject.ht_cached_keys", 856, 856, 864, 864, 864, 872)
	member(&c.Dict.Keys, "Dict.keys", "PyDictObject.ma_keys", 16)
	member(&c.Dict.Values, "Dict.values", "PyDictObject.ma_values", 24)
	member(&c.Table.Used, "Set.used", "PySetObject.used", 8)
	member(&c.Table.Mask, "Set.mask", "PySetObject.mask", 16)
	member(&c.Table.Entries, "Set.table", "PySetObject.table", 24)
	member(&c.WeakRef.Object, "WeakRef.object", "_PyWeakReference.wr_object", 0)

	managedDict := -3 * target.WordSize
	if build.IsFreeThreaded {
		managedDict = -target.WordSize
	}
	l.Add(&c.Instance.Dict, "Instance.dict", known.Of(none, managedDict, managedDict, managedDict, managedDict, managedDict))
	l.Add(&c.Instance.Values, "Instance.values", known.Of(none, -32, none, none, none, none))
	l.Add(&c.Instance.InlineFlag, "Instance.inline_flag", known.Of(none, none, none, 4, 4, 4))
	l.Add(&c.Keys.Slots, "Keys.size", known.Of(8, none, none, none, none, none))
	l.Add(&c.Keys.IndexBits, "Keys.log2_index_bytes", s.member("_dictkeysobject.dk_log2_index_bytes"), known.Of(none, 9, 9, 9, 9, 9))
	l.Add(&c.Keys.Kind, "Keys.kind", s.member("_dictkeysobject.dk_kind"), known.Of(none, 10, 10, 10, 10, 10))
	l.Add(&c.Keys.Count, "Keys.nentries", s.member("_dictkeysobject.dk_nentries"), known.Of(32, 24, 24, 24, 24, 24))
	l.Add(&c.Keys.Index, "Keys.indices", s.member("_dictkeysobject.dk_indices"), known.Of(40, 32, 32, 32, 32, 32))
	l.Add(&c.Values.Items, "Values.values", s.member("_dictvalues.values"), known.Of(0, 0, 0, 8, 8, 8))
	l.Add(&c.Values.Valid, "Values.valid", s.member("_dictvalues.valid"), known.Of(none, none, none, 3, 3, 3))

	l.Add(&c.Generator.Frame, "Generator.iframe", o.get("gen.frame"), known.Of(none, 64, 56, 56, 56, 56).Plus(header))
	l.Add(&c.Generator.State, "Generator.frame_state", o.get("gen.frame_state"), known.Of(none, 59, 51, 51, 51, 51).Plus(header))
	l.Add(&c.Generator.FramePointer, "Generator.frame", known.Of(0, none, none, none, none, none).Plus(header))
	l.Add(&c.FrameState.Created, "FrameState.created", dwarf.Constant("FRAME_CREATED"), known.Of(-2, -2, -2, -3, -3, 0))
	l.Add(&c.FrameState.Delegating, "FrameState.yield_from", dwarf.Constant("FRAME_SUSPENDED_YIELD_FROM"), known.Of(none, none, none, -1, -1, 2))
	l.Add(&c.FrameState.Running, "FrameState.executing", dwarf.Constant("FRAME_EXECUTING"), known.Of(0, 0, 0, 0, 0, 4))
	l.Add(&c.Stack.Pointer, "Frame.stackpointer", s.member("_PyInterpreterFrame.stackpointer"), o.get("frame.stackpointer"))
	l.Add(&c.Stack.Depth, "Frame.stacktop", s.member("_PyInterpreterFrame.stacktop", "_frame.f_stackdepth"), known.Of(80, 64, 64, 64, none, none))
	l.Add(&c.Stack.Base, "Frame.valuestack", s.member("_frame.f_valuestack"), t.Of(64, none, none))
	l.Add(&c.Stack.Awaited, "Frame.awaited", known.Of(1, 1, 1, 1, 1, 2))
	l.Add(&c.Stack.State, "Frame.state", s.member("_frame.f_state"), t.Of(108, none, none))
	l.Add(&c.Stack.Bytecode, "Code.code", s.member("PyCodeObject.co_code"), t.Of(48, none, none))

	member(&c.Callable.Code, "Function.code", "PyFunctionObject.func_code", 32)
	member(&c.Callable.Closure, "Function.closure", "PyFunctionObject.func_closure", 56)
	member(&c.Callable.MethodFunction, "Method.func", "PyMethodObject.im_func", 0)
	member(&c.Callable.MethodSelf, "Method.self", "PyMethodObject.im_self", 8)
	member(&c.Callable.BuiltinSelf, "CFunction.self", "PyCFunctionObject.m_self", 8)
	l.Add(&c.Callable.PartialFunction, "Partial.fn", known.Of(0).Plus(header))
	l.Add(&c.Callable.PartialArgs, "Partial.args", known.Of(8).Plus(header))
	l.Add(&c.Future.FirstCallback, "Future.callback0", known.Of(8).Plus(header))
	l.Add(&c.Future.Callbacks, "Future.callbacks", known.Of(24).Plus(header))
	l.Add(&c.Task.State, "Task.state", known.Of(-64, -40, -40, -8, -8, -8))
	l.Add(&c.Task.Waiter, "Task.fut_waiter", known.Of(0, 0, 0, 8, 8, 8))
	l.Add(&c.Task.Coroutine, "Task.coro", c.Task.Waiter.Plus(target.WordSize))
	l.Add(&c.Task.Name, "Task.name", c.Task.Coroutine.Plus(target.WordSize))
	freeTail := 0 // the id of the thread that owns it
	if build.IsFreeThreaded {
		freeTail = target.WordSize
	}
	l.Add(&c.Task.Size, "Task.size", known.Of(40, 48, 48, 40, 56+freeTail, 56+freeTail))
	l.addVariables(s, known, header)
}

// memberAdder adds rows whose known offsets count from the end of an object's header.
func (l *Layout) memberAdder(s sources, known layout.Table, header int) func(f *Field, name, path string, afterHeader ...int) {
	return func(f *Field, name, path string, afterHeader ...int) {
		l.Add(f, name, s.member(path), known.Of(afterHeader...).Plus(header))
	}
}
