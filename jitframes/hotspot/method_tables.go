package hotspot

import (
	"slices"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/bytecode"
)

// A ConstMethod ends with the tables that its flags announce. From the end backwards come pointers
// to annotations, a generic signature, and then tables, each with its count of rows after it.

const (
	shortSize      = 2
	maxBreakpoints = 1 << 16
)

// rows is one of those tables.
type rows struct {
	start, size addr
	count       int
}

func (t rows) row(index int) addr { return t.start + addr(index)*t.size }

type trailer struct{ parameters, handlers, variables rows }

// methodFlag names a flag of a ConstMethod.
func (in reader) methodFlag(name string) string {
	if in.Has("ConstMethod::_flags") {
		return "ConstMethod::_has_" + name
	}
	return "ConstMethodFlags::_misc_has_" + name
}

func (in reader) trailerOf(constant addr) (t trailer) {
	flags := in.Int(constant, in.FirstOf("ConstMethod::_flags", "ConstMethod::_flags._flags"))
	has := func(name string) bool { return flags&in.Constant(in.methodFlag(name)) != 0 }
	end := constant.Add(in.Int(constant, "ConstMethod::_constMethod_size") * wordSize)
	for _, kind := range []string{"method_annotations", "parameter_annotations", "type_annotations", "default_annotations"} {
		if has(kind) {
			end -= wordSize
		}
	}
	if has("generic_signature") {
		end -= shortSize
	}
	table := func(flag, row string) (found rows) {
		if has(flag) {
			found = rows{size: in.SizeOf(row), count: int(in.U16(end - shortSize))}
			if end -= shortSize + addr(found.count)*found.size; end < constant {
				in.Failf("the tables of the method at %v are damaged", constant)
				return rows{}
			}
			found.start = end
		}
		return found
	}
	t.parameters = table("method_parameters", "MethodParametersElement")
	table("checked_exceptions", "CheckedExceptionElement")
	t.handlers = table("exception_table", "ExceptionTableElement")
	t.variables = table("localvariable_table", "LocalVariableTableElement")
	return t
}

func (in reader) variableTable(table rows) []tableEntry {
	entries := make([]tableEntry, table.count)
	for i := range entries {
		row := table.row(i)
		start := int(in.Int(row, "LocalVariableTableElement::start_bci"))
		entries[i] = tableEntry{
			start: start, end: start + int(in.Int(row, "LocalVariableTableElement::length")),
			slot:       int(in.Int(row, "LocalVariableTableElement::slot")),
			name:       in.Int(row, "LocalVariableTableElement::name_cp_index"),
			descriptor: in.Int(row, "LocalVariableTableElement::descriptor_cp_index"),
		}
	}
	return entries
}

func (in reader) handlers(table rows) []bytecode.Handler {
	handlers := make([]bytecode.Handler, table.count)
	for i := range handlers {
		row := table.row(i)
		handlers[i] = bytecode.Handler{
			Start: int(in.Int(row, "ExceptionTableElement::start_pc")), End: int(in.Int(row, "ExceptionTableElement::end_pc")),
			Target:     int(in.Int(row, "ExceptionTableElement::handler_pc")),
			CatchesAll: in.Int(row, "ExceptionTableElement::catch_type_index") == 0,
		}
	}
	return handlers
}

// withoutBreakpoints puts back the opcodes that a Java debugger has replaced. The class lists them for all its methods.
func (in reader) withoutBreakpoints(v *methodVariables, code []byte) []byte {
	if !slices.Contains(code, bytecode.Breakpoint) || !in.Has("InstanceKlass::_breakpoints") {
		return code
	}
	code = slices.Clone(code)
	first := in.Pointer(in.Pointer(v.pool, "ConstantPool::_pool_holder"), "InstanceKlass::_breakpoints")
	for point := range in.List(first, in.At(0, "BreakpointInfo::_next"), maxBreakpoints) {
		same := func(field string) bool {
			return in.Int(point, "BreakpointInfo::"+field) == in.Int(v.constant, "ConstMethod::"+field)
		}
		if bci := uint16(in.Int(point, "BreakpointInfo::_bci")); int(bci) < len(code) && same("_name_index") && same("_signature_index") {
			code[bci] = in.U8(in.At(point, "BreakpointInfo::_orig_bytecode"))
		}
	}
	return code
}
