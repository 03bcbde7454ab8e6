package layout

import (
	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
)

// Variables has what only locals and the parts of values need.
type Variables struct {
	// Namespace is the mapping in which the body of a module or a class keeps its variables.
	Frame struct{ Globals, Namespace Field }
	// FreeNames comes with Code.CellNames.
	FreeNames Field

	Class struct{ ItemSize, Methods, Members, Getters, Dict, Get, Set, MRO Field }
	// A Member describes a field of a C structure, or one of __slots__. It starts
	// with its name, as do the entries of a class's Methods and Getters.
	Member                 struct{ Type, Offset, Size Field }
	MethodSize, GetterSize Field

	// KeysBits is the logarithm of the slots in a dict's index.
	KeysBits Field
	// Order finds the order in which an array of values was filled. It follows the
	// array, which has a Capacity, or else it runs backwards from the Count.
	Order struct{ Count, Capacity Field }
	// OrderedDict has a list of nodes.
	OrderedDict struct{ First, Key, Hash, Next Field }
	// A Deque is a list of blocks, and starts at an Index in the First.
	Deque     struct{ First, Index, Items, BlockLength, Next Field }
	Exception struct{ Args, Context, Cause Field }

	ListItems, ByteArray, CFunction, TupleGetter Field
}

func (l *Layout) addVariables(s sources, known layout.Table, header int) {
	v, dwarf := &l.Containers.Variables, layout.DWARF{Types: s.types}
	member := l.memberAdder(s, known, header)
	const frame = "_PyInterpreterFrame."
	l.Add(&v.Frame.Globals, "Frame.globals", s.member(frame+"f_globals", "_frame.f_globals"), known.Of(48, 8, 24, 24, 24, 24))
	l.Add(&v.Frame.Namespace, "Frame.namespace", s.member(frame+"f_locals", "_frame.f_locals"), known.Of(56, 24, 40, 40, 40, 40))
	l.Add(&v.FreeNames, "Code.freevars", s.member("PyCodeObject.co_freevars"), s.table.Of(80, none, none))

	member(&v.Class.ItemSize, "Type.itemsize", "_typeobject.tp_itemsize", 24)
	member(&v.Class.Methods, "Type.methods", "_typeobject.tp_methods", 216)
	member(&v.Class.Members, "Type.members", "_typeobject.tp_members", 224)
	member(&v.Class.Getters, "Type.getset", "_typeobject.tp_getset", 232)
	member(&v.Class.Dict, "Type.dict", "_typeobject.tp_dict", 248)
	member(&v.Class.Get, "Type.descr_get", "_typeobject.tp_descr_get", 256)
	member(&v.Class.Set, "Type.descr_set", "_typeobject.tp_descr_set", 264)
	member(&v.Class.MRO, "Type.mro", "_typeobject.tp_mro", 328)
	l.Add(&v.Member.Type, "Member.type", s.member("PyMemberDef.type"), known.Of(8))
	l.Add(&v.Member.Offset, "Member.offset", s.member("PyMemberDef.offset"), known.Of(16))
	l.Add(&v.Member.Size, "Member.size", dwarf.Size("PyMemberDef"), known.Of(40))
	l.Add(&v.MethodSize, "Method.size", dwarf.Size("PyMethodDef"), known.Of(32))
	l.Add(&v.GetterSize, "GetSet.size", dwarf.Size("PyGetSetDef"), known.Of(40))

	l.Add(&v.KeysBits, "Keys.log2_size", s.member("_dictkeysobject.dk_log2_size"), known.Of(none, 8, 8, 8, 8, 8))
	l.Add(&v.Order.Count, "Values.size", s.member("_dictvalues.size"), known.Of(none, -2, -2, 1, 1, 1))
	l.Add(&v.Order.Capacity, "Values.capacity", s.member("_dictvalues.capacity"), known.Of(none, none, none, 0, 0, 0))

	// These two are in no header.
	l.Add(&v.OrderedDict.First, "OrderedDict.first", known.Of(32).Plus(header))
	l.Add(&v.OrderedDict.Key, "OrderedDict.node_key", known.Of(0))
	l.Add(&v.OrderedDict.Hash, "OrderedDict.node_hash", known.Of(8))
	l.Add(&v.OrderedDict.Next, "OrderedDict.node_next", known.Of(16))
	const blockLength = 64
	l.Add(&v.Deque.First, "Deque.leftblock", known.Of(8).Plus(header))
	l.Add(&v.Deque.Index, "Deque.leftindex", known.Of(24).Plus(header))
	l.Add(&v.Deque.Items, "Deque.block_data", known.Of(8))
	l.Add(&v.Deque.BlockLength, "Deque.block_length", known.Of(blockLength))
	l.Add(&v.Deque.Next, "Deque.block_rightlink", v.Deque.Items.Plus(blockLength*target.WordSize))

	member(&v.Exception.Args, "Exception.args", "PyBaseExceptionObject.args", 8)
	member(&v.Exception.Context, "Exception.context", "PyBaseExceptionObject.context", 24, 32, 32, 32, 32, 32)
	member(&v.Exception.Cause, "Exception.cause", "PyBaseExceptionObject.cause", 32, 40, 40, 40, 40, 40)
	member(&v.ListItems, "List.items", "PyListObject.ob_item", 8)
	member(&v.ByteArray, "ByteArray.start", "PyByteArrayObject.ob_start", 24)
	member(&v.CFunction, "CFunction.method", "PyCFunctionObject.m_ml", 0)
	l.Add(&v.TupleGetter, "TupleGetter.index", known.Of(0).Plus(header))
}
