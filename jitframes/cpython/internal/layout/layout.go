// Package layout says where one build of CPython keeps things: by a table up to 3.12, by
// the offsets that later ones publish, and by DWARF for a debug build or an unknown version.
package layout

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/target"
)

// A Field is a number that a build may lack.
type Field = layout.Field

const none = layout.None

// branches need no DWARF. A row has a value for each, or only for those before firstWithOffsets.
var branches = []string{"3.10", "3.11", "3.12", "3.13", "3.14", "3.15"}

const firstWithOffsets = 3

// A Layout describes one build. Which fields it has says how the build works. It must not be copied.
type Layout struct {
	layout.Set
	// Summary says in a few words where the fields came from.
	Summary string

	Containers Containers
	Locks      Locks

	Runtime     struct{ Interpreters, Finalizing Field }
	Interpreter struct{ Next, Threads Field }
	// Thread.ID is pthread_self. Status has a flag that is set while the thread may run Python code.
	Thread struct{ Next, ID, Frame, CFrame, RootCFrame, Status, Executor Field }
	CFrame struct{ Previous, Frame Field }
	// A Frame has either the address of its Instruction or its Index. BytecodeCopy is the
	// number of the thread's own copy, where each thread has one.
	Frame struct {
		Previous, Code, Instruction, Index, Locals, Owner, IsEntry, BytecodeCopy Field
		// These come with Index, as does Code.Instructions.
		StackDepth, State Field
	}
	// Owner has values of Frame.Owner. Those from Entry on mark an entry frame.
	Owner struct{ Generator, Entry Field }
	// Code has LocalKinds to mark the arguments that are captured, or else CellArgs and LocalCount.
	Code struct {
		Name, File, FirstLine, Lines, Bytecode, BytecodeCopies, FirstTraceable, Instructions Field
		Flags, Args, KeywordArgs, LocalNames, LocalKinds, CellArgs, CellNames, LocalCount    Field
	}
	// Object.References is known only where a frame may hold an object that has been freed.
	Object struct{ References, Type, Length Field }
	Type   struct{ Name, Flags Field }
	// String.KindBit counts bits from the start. The flags "compact" and "ascii" follow the three of the kind.
	String struct{ Length, KindBit, ASCIISize, CompactSize Field }
	// Int.Tag holds the sign and the count of digits. Without it, Object.Length does.
	Int   struct{ Tag, Digits Field }
	Value struct{ TupleItems, Bytes, Float, Cell, DictLength, FunctionName Field }
}

// New returns the layout of a build whose _PyRuntime is at state, or says why it is not supported.
func New(mem *target.Memory, module *object.Module, build Build, state target.Addr) (*Layout, error) {
	s := sources{table: layout.TableFor(build.Branch, branches[:firstWithOffsets]...), known: layout.TableFor(build.Branch, branches...)}
	why, summary := "", "the table of version "+build.Branch
	switch r := mem.Reader(); {
	case state == 0:
		return nil, errors.New("this build has no _PyRuntime to be found")
	case build.IsDebug:
		why = "it is a debug build"
	case !s.known.Known() || build.IsPreview:
		why = fmt.Sprintf("only the releases of %s to %s are known", branches[0], branches[len(branches)-1])
	case !s.table.Known():
		if s.offsets, summary = readOffsets(r, state, build.Branch), string(fromOffsets)+" in the process"; r.Err() != nil {
			return nil, r.Err()
		} else if s.offsets == nil {
			why = "its " + string(fromOffsets) + " are not in the order of version " + build.Branch
		}
	}
	if why != "" {
		s, summary = sources{types: module.Types("", "ceval.c", "pystate.c", "unicodeobject.c", "longobject.c", "floatobject.c")}, "from DWARF"
		if s.types == nil {
			return nil, fmt.Errorf("%s, and it has no DWARF", why)
		}
	}
	l := &Layout{Summary: summary}
	l.addThreads(s)
	l.addCode(s)
	l.addObjects(s)
	// A debug build differs from a release only in the header, as far as these rows go.
	var known layout.Table
	if !build.IsPreview {
		known = layout.TableFor(build.Branch, branches...)
	}
	l.addContainers(s, known, build)
	l.addLocks(s, known)
	if err := l.check(); err != nil {
		return nil, fmt.Errorf("%s, and %w", why, err)
	}
	return l, nil
}

// sources are where fields may come from. table has the branches without offsets, and known has all.
type sources struct {
	table, known layout.Table
	offsets      debugOffsets
	types        *debuginfo.Types
}

// member returns the first of the members that the DWARF has.
func (s sources) member(paths ...string) (f Field) {
	for _, path := range paths {
		if f.Fill(layout.DWARF{Types: s.types}.Offset(path)) {
			break
		}
	}
	return f
}

func (l *Layout) addThreads(s sources) {
	t, o, dwarf := s.table, s.offsets, layout.DWARF{Types: s.types}
	l.Add(&l.Runtime.Interpreters, "Runtime.interpreters", s.member("pyruntimestate.interpreters.head"), o.get("runtime.interpreters_head"), t.Of(32, 40, 40))
	l.Add(&l.Runtime.Finalizing, "Runtime.finalizing", s.member("pyruntimestate._finalizing"), o.get("runtime.finalizing"), t.Of(16, 24, 24))
	l.Add(&l.Interpreter.Next, "Interpreter.next", s.member("_is.next"), o.get("interpreter.next"), t.Of(0))
	l.Add(&l.Interpreter.Threads, "Interpreter.threads", s.member("_is.threads.head", "_is.tstate_head"), o.get("interpreter.threads_head"), t.Of(8, 16, 72))

	l.Add(&l.Thread.Next, "Thread.next", s.member("_ts.next"), o.get("thread.next"), t.Of(8))
	l.Add(&l.Thread.ID, "Thread.thread_id", s.member("_ts.thread_id"), o.get("thread.thread_id"), t.Of(176, 152, 136))
	l.Add(&l.Thread.Frame, "Thread.frame", s.member("_ts.current_frame", "_ts.frame"), o.get("thread.current_frame"), t.Of(24, none, none))
	l.Add(&l.Thread.CFrame, "Thread.cframe", s.member("_ts.cframe"), t.Of(48, 56, 56))
	l.Add(&l.Thread.RootCFrame, "Thread.root_cframe", s.member("_ts.root_cframe"), t.Of(264, 336, 272))
	l.Add(&l.Thread.Status, "Thread.status", s.member("_ts._status"), o.get("thread.status"))
	l.Add(&l.Thread.Executor, "Thread.executor", s.member("_ts.current_executor"), s.known.Of(none, none, none, none, none, 304))
	l.Add(&l.CFrame.Previous, "CFrame.previous", s.member("_PyCFrame.previous", "_cframe.previous"), t.Of(8, 16, 8))
	l.Add(&l.CFrame.Frame, "CFrame.frame", s.member("_PyCFrame.current_frame"), t.Of(none, 8, 0))

	const frame = "_PyInterpreterFrame."
	l.Add(&l.Frame.Previous, "Frame.previous", s.member(frame+"previous", "_frame.f_back"), o.get("frame.previous"), t.Of(24, 48, 8))
	l.Add(&l.Frame.Code, "Frame.code", s.member(frame+"f_executable", frame+"f_code", "_frame.f_code"), o.get("frame.executable"), t.Of(32, 32, 0))
	l.Add(&l.Frame.Instruction, "Frame.instruction", s.member(frame+"instr_ptr", frame+"prev_instr"), o.get("frame.instr_ptr"), t.Of(none, 56, 56))
	l.Add(&l.Frame.Index, "Frame.lasti", s.member("_frame.f_lasti"), t.Of(96, none, none))
	l.Add(&l.Frame.StackDepth, "Frame.stackdepth", s.member("_frame.f_stackdepth"), t.Of(80, none, none))
	l.Add(&l.Frame.State, "Frame.state", s.member("_frame.f_state"), t.Of(108, none, none))
	l.Add(&l.Frame.Locals, "Frame.locals", s.member(frame+"localsplus", "_frame.f_localsplus"), o.get("frame.localsplus"), t.Of(352, 72, 72))
	l.Add(&l.Frame.Owner, "Frame.owner", s.member(frame+"owner"), o.get("frame.owner"), t.Of(none, 69, 70))
	l.Add(&l.Frame.IsEntry, "Frame.is_entry", s.member(frame+"is_entry"), t.Of(none, 68, none))
	l.Add(&l.Frame.BytecodeCopy, "Frame.tlbc_index", s.member(frame+"tlbc_index"), o.getIfUsed("frame.tlbc_index"))
	l.Add(&l.Owner.Generator, "Owner.generator", dwarf.Constant("FRAME_OWNED_BY_GENERATOR"), s.known.Of(none, 1, 1, 1, 1, 1))
	l.Add(&l.Owner.Entry, "Owner.entry", dwarf.Constant("FRAME_OWNED_BY_INTERPRETER"), dwarf.Constant("FRAME_OWNED_BY_CSTACK"), s.known.Of(none, none, 3, 3, 3, 3))
}

func (l *Layout) addCode(s sources) {
	t, o, c := s.table, s.offsets, &l.Code
	add := func(f *Field, name string, others ...Field) {
		l.Add(f, "Code."+name, append([]Field{s.member("PyCodeObject.co_"+name, "PyCodeObject._co_"+name)}, others...)...)
	}
	add(&c.Name, "name", o.get("code.name"), t.Of(112, 120, 120))
	add(&c.File, "filename", o.get("code.filename"), t.Of(104, 112, 112))
	add(&c.FirstLine, "firstlineno", o.get("code.firstlineno"), t.Of(40, 72, 68))
	add(&c.Lines, "linetable", o.get("code.linetable"), t.Of(120, 136, 136))
	add(&c.Bytecode, "code_adaptive", o.get("code.adaptive"), t.Of(none, 184, 192))
	add(&c.BytecodeCopies, "tlbc", o.getIfUsed("code.tlbc"))
	// The published offsets leave out three members, which lie beside others in every known branch.
	add(&c.FirstTraceable, "firsttraceable", o.getIfUsed("code.tlbc").Plus(-16), o.get("code.adaptive").Plus(-16), t.Of(none, 168, 176))
	add(&c.Flags, "flags", o.get("code.argcount").Plus(-4), t.Of(36, 48, 48))
	add(&c.KeywordArgs, "kwonlyargcount", o.get("code.argcount").Plus(8), t.Of(24, 64, 60))
	add(&c.Args, "argcount", o.get("code.argcount"), t.Of(16, 56, 52))
	add(&c.LocalNames, "localsplusnames", s.member("PyCodeObject.co_varnames"), o.get("code.localsplusnames"), t.Of(72, 96, 96))
	add(&c.LocalKinds, "localspluskinds", o.get("code.localspluskinds"), t.Of(none, 104, 104))
	add(&c.Instructions, "code", t.Of(48, none, none))
	add(&c.CellArgs, "cell2arg", t.Of(96, none, none))
	add(&c.CellNames, "cellvars", t.Of(88, none, none))
	add(&c.LocalCount, "nlocals", t.Of(28, none, none))
}

func (l *Layout) addObjects(s sources) {
	t, o, dwarf := s.table, s.offsets, layout.DWARF{Types: s.types}
	if !l.Owner.Entry.Known() {
		l.Add(&l.Object.References, "Object.refcnt", s.member("_object.ob_refcnt"), t.Of(0))
	}
	l.Add(&l.Object.Type, "Object.type", s.member("_object.ob_type"), o.get("object.type"), t.Of(8))
	l.Add(&l.Object.Length, "Object.size", s.member("PyVarObject.ob_size"), o.get("tuple.length"), t.Of(16))
	l.Add(&l.Type.Name, "Type.name", s.member("_typeobject.tp_name"), o.get("type.name"), t.Of(24))
	l.Add(&l.Type.Flags, "Type.flags", s.member("_typeobject.tp_flags"), o.get("type.flags"), t.Of(168))

	// Two bits come before the kind, or a byte where threads may change those at once.
	before := 2
	if l.Code.BytecodeCopies.Known() {
		before = 8
	}
	state, hasState := o.get("unicode.state").Lookup()
	l.Add(&l.String.KindBit, "String.kind", dwarf.Bit("PyASCIIObject.state.kind"), fromOffsets.GivesIf(8*state+before, hasState), t.Of(8*32+before))
	l.Add(&l.String.Length, "String.length", s.member("PyASCIIObject.length"), o.get("unicode.length"), t.Of(16))
	l.Add(&l.String.ASCIISize, "String.ascii_size", dwarf.Size("PyASCIIObject"), o.get("unicode.ascii_size"), t.Of(48, 48, 40))
	l.Add(&l.String.CompactSize, "String.compact_size", dwarf.Size("PyCompactUnicodeObject"), o.get("unicode.compact_size"), o.get("unicode.ascii_size").Plus(16), t.Of(72, 72, 56))

	l.Add(&l.Int.Tag, "Int.tag", s.member("_longobject.long_value.lv_tag"), o.get("long.tag"), t.Of(none, none, 16))
	l.Add(&l.Int.Digits, "Int.digits", s.member("_longobject.long_value.ob_digit", "_longobject.ob_digit"), o.get("long.digit"), t.Of(24))
	l.Add(&l.Value.TupleItems, "Tuple.items", s.member("PyTupleObject.ob_item"), o.get("tuple.item"), t.Of(24))
	l.Add(&l.Value.Bytes, "Bytes.data", s.member("PyBytesObject.ob_sval"), o.get("bytes.data"), t.Of(32))
	l.Add(&l.Value.Float, "Float.value", s.member("PyFloatObject.ob_fval"), o.get("float.value"), t.Of(16))
	l.Add(&l.Value.Cell, "Cell.ref", s.member("PyCellObject.ob_ref"), o.get("object.size"), t.Of(16))
	l.Add(&l.Value.DictLength, "Dict.used", s.member("PyDictObject.ma_used"), o.get("object.size"), t.Of(16))
	l.Add(&l.Value.FunctionName, "Function.name", s.member("PyFunctionObject.func_name"), o.get("object.size").Plus(16), t.Of(32))
}

// check names the first missing field without which no call can be shown.
func (l *Layout) check() error {
	if !l.Thread.CFrame.Known() && !l.Owner.Entry.Known() && l.Thread.Frame.Known() {
		return errors.New("its evaluation loop keeps nothing on the C stack by which calls could be placed")
	}
	innermost := l.Thread.Frame
	if l.CFrame.Frame.Known() {
		innermost = l.Thread.CFrame
	}
	return layout.Require(l.Runtime.Interpreters, l.Interpreter.Next, l.Interpreter.Threads, l.Thread.Next, l.Thread.ID, innermost,
		l.Frame.Previous, l.Frame.Code, l.Code.Name, l.Object.Type, l.Type.Name, l.Type.Flags, l.String.KindBit)
}
