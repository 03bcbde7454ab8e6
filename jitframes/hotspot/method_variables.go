package hotspot

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/bytecode"
)

// staticFlag is the class file format's.
const staticFlag = 0x8

// A variable is a slot of a method, with a name and the type of what it holds.
type variable struct {
	name string
	slot int
	// holds is zero if it cannot be proven.
	holds bytecode.Type
}

// A tableEntry is a row of a local variable table. Its name is read only when it is needed.
type tableEntry struct {
	start, end, slot int
	name, descriptor int64
}

// methodVariables is what a method declares of its slots.
type methodVariables struct {
	method, constant, pool addr
	slots                  int
	// parameters starts with "this", unless the method is static. They take parameterSlots.
	parameters     []variable
	parameterSlots int
	// table is empty in a class that was compiled without -g.
	table []tableEntry
	// code is nil if the method is native, or its bytecode cannot be followed.
	code   *bytecode.Code
	native bool
	// mayBeRebuilt means that an interpreted frame of the method may have been a compiled one.
	mayBeRebuilt bool
	err          error
}

func (r *runtime) variablesOf(method addr) *methodVariables {
	return r.variables.Get(r.mem, method, func() *methodVariables { return r.readVariables(method) })
}

func (r *runtime) readVariables(at addr) *methodVariables {
	in, m := r.reader(), r.methodAt(at)
	v := &methodVariables{method: at, constant: in.Pointer(at, "Method::_constMethod"), native: m.native}
	v.pool, v.slots = in.Pointer(v.constant, "ConstMethod::_constants"), int(in.Int(v.constant, "ConstMethod::_max_locals"))
	trailer := in.trailerOf(v.constant)
	v.table = in.variableTable(trailer.variables)
	in.readParameters(v, trailer.parameters)
	if !v.native {
		code := in.withoutBreakpoints(v, in.Bytes(m.bytecode.Start, int(m.bytecode.End-m.bytecode.Start)))
		v.code, _ = bytecode.Parse(code, in.handlers(trailer.handlers), r.tables.Major <= lastKnownBytecodes)
		// Both compilers give a profile to each method that they take in, unless the JVM keeps none.
		v.mayBeRebuilt = in.Flag("UseCompiler") && (in.Pointer(at, "Method::_method_data") != 0 || !in.Flag("ProfileInterpreter"))
	}
	v.err = in.Err()
	return v
}

// readParameters takes their names from the variable table, or else from what javac -parameters has kept.
func (in reader) readParameters(v *methodVariables, names rows) {
	types, ok := bytecode.Parameters(in.PoolText(v.pool, in.Int(v.constant, "ConstMethod::_signature_index")))
	if in.Int(in.At(v.method, "Method::_access_flags"), "AccessFlags::_flags")&staticFlag == 0 {
		v.parameters, v.parameterSlots = []variable{{"this", 0, 'L'}}, 1
	}
	for i, holds := range types {
		slot, name := v.parameterSlots, int64(0)
		if row := slices.IndexFunc(v.table, func(e tableEntry) bool { return e.slot == slot && e.start == 0 }); row >= 0 {
			name = v.table[row].name
		} else if names.count == len(types) {
			name = int64(in.U16(names.row(i)))
		}
		parameter := variable{slotName(slot), slot, holds}
		if name != 0 {
			parameter.name = in.PoolText(v.pool, name)
		}
		v.parameters, v.parameterSlots = append(v.parameters, parameter), slot+holds.Kind().Slots()
	}
	if !ok || int64(v.parameterSlots) != in.Int(v.constant, "ConstMethod::_size_of_parameters") || !v.native && v.parameterSlots > v.slots {
		in.Failf("the signature of the method at %v is damaged", v.method)
	}
}

func slotName(slot int) string { return "slot" + strconv.Itoa(slot) }

// A position is a place in a method. inProgress means that the instruction there may have stored its result.
type position struct {
	*methodVariables
	bci        int
	inProgress bool
}

// kindOf returns what a slot is proven to hold.
func (p position) kindOf(slot int) (kind bytecode.Kind) {
	if i := slices.IndexFunc(p.parameters, func(v variable) bool { return v.slot == slot }); i >= 0 {
		kind = p.parameters[i].holds.Kind()
	}
	switch {
	case p.native:
		return kind
	case p.code == nil:
		return bytecode.None
	case !p.code.Changes(slot) && !p.code.Changes(slot+kind.Slots()-1):
		return kind
	}
	return p.code.KindAt(p.bci, slot, kind, p.inProgress)
}

// proven returns a declared type if the slot holds a value of it, and otherwise zero.
func (p position) proven(slot int, declared bytecode.Type) bytecode.Type {
	// Without the bytecode there is only the table's word, on which debuggers rely too.
	vouches := func(e tableEntry) bool { return e.slot == slot && e.covers(p.bci) }
	if p.kindOf(slot) == declared.Kind() || p.code == nil && slices.ContainsFunc(p.table, vouches) {
		return declared
	}
	return 0
}

func (e tableEntry) covers(bci int) bool { return e.start <= bci && bci < e.end }

// arguments lists the parameters. One whose slot has been given to another variable holds nothing.
func (p position) arguments() []variable {
	arguments := slices.Clone(p.parameters)
	for i := range arguments {
		argument := &arguments[i]
		hasEnded := func(e tableEntry) bool { return e.slot == argument.slot && e.start == 0 && !e.covers(p.bci) }
		if argument.holds = p.proven(argument.slot, argument.holds); slices.ContainsFunc(p.table, hasEnded) {
			argument.holds = 0
		} else if argument.name == "this" && p.code != nil && p.code.Changes(0) {
			argument.name = slotName(0)
		} else if argument.name == slotName(argument.slot) && p.code != nil && p.code.Changes(argument.slot) {
			// A slot without a name may be given to a variable of another type.
			if kind := p.kindOf(argument.slot); kind != argument.holds.Kind() {
				argument.holds = bytecode.Type(kind)
			}
		}
	}
	return arguments
}

// locals lists the table's other variables that are in scope, innermost first. Without a table, it lists the slots that have a type.
func (p position) locals(in reader) (locals []variable) {
	if len(p.table) == 0 {
		for slot := p.parameterSlots; slot < p.slots; slot++ {
			if kind := p.kindOf(slot); kind != bytecode.None {
				locals = append(locals, variable{slotName(slot), slot, bytecode.Type(kind)})
			}
		}
		return locals
	}
	inScope := slices.DeleteFunc(slices.Clone(p.table), func(e tableEntry) bool {
		return !e.covers(p.bci) || e.slot < p.parameterSlots && e.start == 0
	})
	// The variables of one block end together.
	slices.SortFunc(inScope, func(a, b tableEntry) int { return cmp.Or(a.end-b.end, a.slot-b.slot) })
	for _, entry := range inScope {
		name, descriptor := in.PoolText(p.pool, entry.name), in.PoolText(p.pool, entry.descriptor)
		if in.Err() != nil {
			return nil
		}
		locals = append(locals, variable{name, entry.slot, p.proven(entry.slot, bytecode.Type(descriptor[0]))})
	}
	return locals
}
