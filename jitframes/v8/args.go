package v8

import (
	"math"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

const (
	argumentCountSlot = -24 // of a script frame; it counts the receiver
	maxArgumentCount  = 1 << 24
	maxFormalsText    = 1024 // characters
	maxBodyText       = 64 << 10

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
	// copied means that the function has a default, a pattern or a rest parameter. It then
	// works on copies that nothing describes, and its stack slots keep what was passed.
	copied bool
	// assigned is by formal, and nil until mayAssign needs it.
	assigned []bool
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
		sig.copied = s.flags&simpleParametersFlag == 0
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
		for i := range min(count, value.MaxArgs) {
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

// mayAssign is false only if the source shows that formal i keeps the value that it was passed.
func (r *runtime) mayAssign(f *function, sig *signature, i int) bool {
	if sig.assigned == nil && len(sig.formals) > 0 {
		body, ok := r.heap().body(f)
		for _, p := range sig.formals[:min(len(sig.formals), value.MaxArgs)] {
			sig.assigned = append(sig.assigned, !ok || mayAssign(body, p.name))
		}
	}
	return i >= len(sig.assigned) || sig.assigned[i]
}

// body returns the function's source from the end of its formals, unless it is too long.
func (h heap) body(f *function) (text string, ok bool) {
	s, source := h.scope(f.scope), f.script.source
	start, end := h.smi(s.object, s.start), h.smi(s.object, s.start+wordSize)
	if start < 0 || end <= start || end > source.length || end-start > maxBodyText {
		return "", false
	}
	scanner := formalScanner{target.UTF16(appendUTF16(nil, h.chars(source, start, end-start), source.width))}
	if !f.wrapsAll {
		scanner.formals()
	}
	return scanner.rest, h.Err() == nil
}

// frameScope lists the arguments of the complete script frame at fp, whose code
// assigns to a formal in its stack slot.
func (r *runtime) frameScope(fp addr) unwind.ScopeFunc {
	return func() []value.Variable { return r.frameArgsBy(fp, func(i int) string { return r.stackedArg(fp, i) }) }
}

// A caller pads the arguments with undefined, up to the count of formals.
func (r *runtime) stackedArg(fp addr, i int) string {
	return r.valueAt(fp + receiverSlot + addr(1+i)*wordSize)
}

// optimisedArgs is frameScope for code that leaves the stack slots as they were
// passed. What it has assigned is known only from the translation of a call.
func (r *runtime) optimisedArgs(c *code, fp addr, translations []inlinedArgs) []value.Variable {
	var translated []operation
	if len(translations) > 0 {
		translated = translations[len(translations)-1].values
	}
	f := r.function(r.calleeAt(fp))
	return r.frameArgsBy(fp, func(i int) string {
		switch sig := r.signature(f); {
		case sig == nil:
			return value.Unavailable
		case i >= sig.count || sig.copied:
		case 1+i < len(translated):
			shown := r.translatedValue(c, fp, &translated[1+i])
			if shown != value.OptimizedOut || r.mayAssign(f, sig, i) {
				return shown
			}
		case r.mayAssign(f, sig, i):
			return value.Unavailable
		}
		return r.stackedArg(fp, i)
	})
}

func (r *runtime) frameArgsBy(fp addr, passedAt func(i int) string) []value.Variable {
	h, callee := r.heap(), r.calleeAt(fp)
	passed := int(h.I32(fp.Add(argumentCountSlot))) - 1
	if passed < 0 || passed > maxArgumentCount {
		return nil
	}
	this := value.Unavailable
	if tagged := h.Word(fp + receiverSlot); h.Err() == nil {
		this = r.receiver(tagged)
	}
	return r.listArgs(callee, this, passed, passedAt, func(slot int) string { return r.capturedValue(fp, r.function(callee), slot) })
}

// args lists the arguments of a call that has no frame. passedAt is also asked about
// formals past the count that were passed.
func (r *runtime) args(callee addr, this string, passed int, passedAt func(i int) string) []value.Variable {
	return r.listArgs(callee, this, passed, passedAt, func(int) string { return value.OptimizedOut })
}

// listArgs takes a value by its position, or from captured by its slot in the call's context.
func (r *runtime) listArgs(callee addr, this string, passed int, passedAt, captured func(int) string) []value.Variable {
	f := r.function(callee)
	if f.err != nil || f.isTop {
		return nil
	}
	sig := r.signature(f)
	if sig == nil {
		return nil
	}
	if f.kind == arrowFunction || f.kind == asyncArrowFunction {
		this = js.Undefined // it ignores what it is passed
	}
	return js.Args(this, max(passed, sig.count), func(i int) (string, value.Value) {
		var p formal
		if i < len(sig.formals) {
			p = sig.formals[i]
		}
		if slot, ok := sig.captures[i]; ok {
			return p.name, value.Lazy(func() string { return captured(slot) })
		}
		text := passedAt(i)
		switch {
		case p.hasDefault && text == js.Undefined:
			text = value.Unavailable // the default is in a variable that nothing describes
		case sig.copied && p.name != "" && r.mayAssign(f, sig, i):
			return p.name + "@entry", value.Text(text) // as gdb writes it
		}
		return p.name, value.Text(text)
	})
}

// receiver writes "this". A sloppy function that was passed none gets the global object in its place.
func (r *runtime) receiver(tagged addr) string {
	if r.typeOf(tagged) == r.layout.names.value.globalProxyType {
		return js.Undefined
	}
	return r.value(tagged)
}

// capturedValue reads a slot of the context that belongs to the call at fp.
func (r *runtime) capturedValue(fp addr, f *function, slot int) string {
	if !r.isInterpreted(fp) {
		return value.OptimizedOut // the frame does not hold its current context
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
	return value.Unavailable
}

// variable writes what a context's slot holds.
func (h heap) variable(tagged addr) string {
	if h.typeOf(tagged) != h.layout.names.value.cellType {
		return h.value(tagged)
	}
	switch number := h.field(tagged, cellNumber); h.I32(fieldAt(tagged, cellState)) {
	case int32Cell:
		return js.Number(float64(int32(number)))
	case float64Cell:
		return js.Number(math.Float64frombits(uint64(number)))
	}
	return h.value(h.field(tagged, cellValue))
}
