package v8

import (
	"math"

	"github.com/jitbt/jitbt/internal/jsvalue"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	argumentCountSlot = -24 // of a script frame; it counts the receiver
	maxArgumentCount  = 1 << 24
	maxFormalsText    = 1024 // characters

	// The slots of a context.
	contextScope       = 0
	contextPrevious    = 1
	contextHeaderSlots = 2
	maxContexts        = 256 // blocks that lie between a place and its function

	// A ContextCell boxes a variable that optimised code may rely on.
	cellValue, cellState, cellNumber = 8, 24, 32
	int32Cell, float64Cell           = 2, 3
)

// A signature describes a function's parameters.
type signature struct {
	count   int
	formals []formal // may be fewer than count
	// captures holds the context slots of those whose stack slots may be stale.
	captures map[int]int
}

func (r *runtime) signature(f *function) *signature {
	return r.names.signatures.Get(r.mem, f.shared, func() *signature {
		h, sig := r.heap(), &signature{}
		if f.script == nil {
			return sig
		}
		sig.count = max(int(h.U16(fieldAt(f.shared, r.layout.names.shared.formalCount)))-1, 0)
		if sig.count == 0 {
			return sig
		}
		s := h.scope(f.scope)
		if sig.captures = h.assignedCaptures(s); h.Err() != nil {
			return nil
		}
		formals, whole := h.formals(f, s)
		if h.Err() == nil && (len(formals) == sig.count || !whole && len(formals) < sig.count) {
			sig.formals = formals
		}
		return sig
	})
}

func (h heap) formals(f *function, s scope) (formals []formal, whole bool) {
	if f.wrapsAll {
		names := h.field(f.script.object, h.layout.names.script.wrappedArguments)
		count := h.length(names)
		for i := range min(count, jsvalue.MaxArgs) {
			formals = append(formals, formal{name: h.name(h.element(names, i))})
		}
		return formals, len(formals) == count
	}
	source, start := f.script.source, h.smi(s.object, s.start)
	if start < 0 || start >= source.length {
		return nil, false
	}
	return scanFormals(target.UTF16(appendUTF16(nil, h.chars(source, start, maxFormalsText), source.width)))
}

// frameArgs lists the arguments of the complete script frame at fp.
func (r *runtime) frameArgs(fp addr) []unwind.Arg {
	h, callee := r.heap(), r.calleeAt(fp)
	passed := int(h.I32(fp.Add(argumentCountSlot))) - 1
	if passed < 0 || passed > maxArgumentCount {
		return nil
	}
	this := jsvalue.Unavailable
	if tagged := h.Word(fp + receiverSlot); h.Err() == nil {
		this = r.receiver(tagged)
	}
	// A caller pads the arguments with undefined, up to the count of formals.
	return r.listArgs(callee, this, passed,
		func(i int) string { return r.valueAt(fp + receiverSlot + addr(1+i)*wordSize) },
		func(slot int) string { return r.capturedValue(fp, r.function(callee), slot) })
}

// args lists the arguments of a call that has no frame. value is also asked about
// formals past the count that were passed.
func (r *runtime) args(callee addr, this string, passed int, value func(i int) string) []unwind.Arg {
	return r.listArgs(callee, this, passed, value, func(int) string { return jsvalue.OptimizedOut })
}

// listArgs takes a value by its position, or from captured by its slot in the call's context.
func (r *runtime) listArgs(callee addr, this string, passed int, value, captured func(int) string) []unwind.Arg {
	f := r.function(callee)
	if f.err != nil || f.isTop {
		return nil
	}
	sig := r.signature(f)
	if sig == nil {
		return nil
	}
	if f.kind == arrowFunction || f.kind == asyncArrowFunction {
		this = jsvalue.Undefined // it ignores what it is passed
	}
	return jsvalue.Args(this, max(passed, sig.count), func(i int) (string, string) {
		var p formal
		if i < len(sig.formals) {
			p = sig.formals[i]
		}
		if slot, ok := sig.captures[i]; ok {
			return p.name, captured(slot)
		}
		text := value(i)
		if p.hasDefault && text == jsvalue.Undefined {
			text = jsvalue.Unavailable // the default is in a variable that nothing describes
		}
		return p.name, text
	})
}

// receiver writes "this". A sloppy function that was passed none gets the global object in its place.
func (r *runtime) receiver(tagged addr) string {
	if r.typeOf(tagged) == r.layout.names.value.globalProxyType {
		return jsvalue.Undefined
	}
	return r.value(tagged)
}

// capturedValue reads a slot of the context that belongs to the call at fp.
func (r *runtime) capturedValue(fp addr, f *function, slot int) string {
	if !r.isInterpreted(fp) {
		return jsvalue.OptimizedOut // the frame does not hold its current context
	}
	h := r.heap()
	context := h.Word(fp.Add(r.layout.markerSlot))
	for i := 0; i < maxContexts && h.Err() == nil; i++ {
		if h.element(context, contextScope) != f.scope {
			context = h.element(context, contextPrevious)
		} else if text := h.variable(h.element(context, slot)); h.Err() == nil {
			return text
		}
	}
	return jsvalue.Unavailable
}

// variable writes what a context's slot holds.
func (h heap) variable(tagged addr) string {
	if h.typeOf(tagged) != h.layout.names.value.cellType {
		return h.value(tagged)
	}
	switch number := h.field(tagged, cellNumber); h.I32(fieldAt(tagged, cellState)) {
	case int32Cell:
		return jsvalue.Number(float64(int32(number)))
	case float64Cell:
		return jsvalue.Number(math.Float64frombits(uint64(number)))
	}
	return h.value(h.field(tagged, cellValue))
}
