package heap

import (
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

const (
	maxVariables = 1 << 16 // of one scope
	// functionInContext is among a scope's functionNameFlags if a closure has captured the function's own name.
	functionInContext = 2 << 12
	contextExtension  = 2
)

// A binding is a variable that a scope keeps in its context, or a module in a cell.
type binding struct {
	name string
	slot int
	// cell counts from one among a module's exports, and from minus one among its imports.
	cell      int
	parameter int
}

// A bindingList has a scope's variables, and the length of its contexts.
type bindingList struct {
	bindings []binding
	slots    int
	err      error
}

func (h *Heap) bindingsOf(scopeInfo addr, isModule bool) bindingList {
	return h.bindings.Get(h.Space.Mem, scopeInfo, func() (list bindingList) {
		r := h.Reader()
		list.err = r.check(func() {
			s := r.scopeOf(scopeInfo, isModule)
			if list.bindings, list.slots = r.contextBindings(s); isModule {
				list.bindings = append(list.bindings, r.moduleBindings(s)...)
			}
		})
		return list
	})
}

func (r Reader) contextBindings(s scope) (bindings []binding, slots int) {
	if s.locals < 0 || s.locals > maxVariables {
		r.Failf("a scope has %d variables", s.locals)
		return nil, 0
	}
	for i := 0; i < s.locals && r.Err() == nil; i++ {
		b := binding{slot: s.firstSlot() + i, parameter: r.Smi(r.scopeSlot(s, s.properties+i)) >> parameterShift & notAParameter}
		if s.locals < maxInlineNames {
			b.name = r.name(r.scopeSlot(s, s.names+i))
		}
		bindings = append(bindings, b)
	}
	if s.locals >= maxInlineNames {
		table, first := r.scopeSlot(s, s.names), r.Get(r.layout.Dictionary.PrefixStart)
		for entry := range r.rows(table, first, (r.Length(table)-first)/2, 2) {
			if i := SmiValue(entry[1]); IsSmi(entry[1]) && 0 <= i && i < len(bindings) {
				bindings[i].name = r.name(entry[0])
			}
		}
		if slices.ContainsFunc(bindings, func(b binding) bool { return b.name == "" }) {
			r.Failf("the table of names %v lacks one", table)
		}
	}
	if s.flags&functionNameFlags == functionInContext {
		bindings = append(bindings, binding{name: r.name(r.scopeSlot(s, s.name)), slot: r.Smi(r.scopeSlot(s, s.name+1)), parameter: notAParameter})
	}
	return bindings, s.firstSlot() + len(bindings)
}

// moduleBindings reads the names, cells and properties that follow the scope's last array.
func (r Reader) moduleBindings(s scope) (bindings []binding) {
	const maxOptionalSlots, entrySlots = 4, 3
	at := s.rest
	for !r.heap.Is(r.scopeSlot(s, at), r.layout.Class.FixedArray) && r.Err() == nil {
		if at++; at > s.rest+maxOptionalSlots {
			r.Failf("the scope %v describes no module", s.object)
		}
	}
	countAt := s.moduleCount
	if at++; countAt == 0 {
		countAt, at = at, at+1
	}
	for i := range min(r.Smi(r.scopeSlot(s, countAt)), maxVariables) {
		name, cell := r.name(r.scopeSlot(s, at+i*entrySlots)), r.Smi(r.scopeSlot(s, at+i*entrySlots+1))
		if r.Err() != nil {
			break
		}
		bindings = append(bindings, binding{name: name, cell: cell, parameter: notAParameter})
	}
	return bindings
}

// bound reads a variable of a context.
func (h *Heap) bound(context addr, b binding, inScript bool) value.Value {
	r := h.Reader()
	if b.cell != 0 {
		return r.orUnavailable(r.variable(r.moduleVariable(r.Element(context, contextExtension), b.cell)))
	}
	tagged := r.Element(context, b.slot)
	// Some versions box a script's small integer in the lower half of a number that is otherwise the hole.
	if inScript && h.Is(tagged, h.Layout.Type.Number) {
		if bits := r.U64(r.At(tagged, h.Layout.Value.Number)); bits>>32 == holeNaN>>32 || int64(bits) == int64(int32(bits)) && int32(bits) < 0 {
			return r.orUnavailable(js.Index(int(int32(bits))))
		}
	}
	return r.orUnavailable(r.variable(tagged))
}

// moduleVariable finds a cell in the array of exports, or in that of imports which follows it.
func (r Reader) moduleVariable(module addr, cell int) addr {
	l := r.layout
	exports := r.Get(l.Context.ModuleExports)
	isArray := func(n int) bool { return r.heap.Is(r.Slot(module, exports, n), l.Class.FixedArray) }
	if r.Expect(module, l.Class.Module, "a module"); isArray(-1) || !isArray(0) || !isArray(1) {
		r.Failf("the module %v has an unknown layout", module)
	}
	cells := r.Slot(module, exports, 0)
	if cell < 0 {
		cells, cell = r.Slot(module, exports, 1), -cell
	}
	return r.Slot(r.Expect(r.Element(cells, cell-1), l.Class.ModuleCell, "a cell"), 0, 1)
}

// variable returns what a context's slot holds. A ContextCell boxes a variable that optimised code may rely on.
func (r Reader) variable(tagged addr) value.Value {
	const constantCell, smiCell, int32Cell, float64Cell = 0, 1, 2, 3
	if l := &r.layout.Cell; r.heap.Is(tagged, r.layout.Type.Cell) {
		switch number := r.U64(r.At(tagged, l.Number)); r.I32(r.At(tagged, l.State)) {
		case int32Cell:
			return js.Index(int(int32(number)))
		case float64Cell:
			return value.Text(js.Number(math.Float64frombits(number)))
		case constantCell, smiCell:
			tagged = r.Field(tagged, l.Value)
		default:
			return unavailable
		}
	}
	if r.isHole(tagged) {
		return value.Text(value.Uninitialized)
	}
	return r.heap.Ref(tagged)
}
