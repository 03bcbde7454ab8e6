package heap

import (
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

const (
	maxFormalsText = 1024 // characters
	maxBodyText    = 64 << 10
	maxContexts    = 256 // blocks that lie between a place and its function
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

// Passed says where one call has its arguments.
type Passed struct {
	Callee addr
	This   value.Value
	Count  int
	// Value returns an argument. It is also asked about formals past Count.
	Value func(i int) value.Value
	// Context finds the call's current one, or else says what stands for its variables. It is nil for a builtin.
	Context func() (context addr, missing string)
	// Optimised is set for a frame whose code leaves the stack slots as they were passed.
	// Current has the formals as they are now, as far as the code's records tell.
	Optimised bool
	Current   []value.Value
}

// Args lists the arguments of a call.
func (h *Heap) Args(p Passed) []value.Variable {
	f := h.Function(p.Callee)
	if f.Err != nil || f.isTop {
		return nil
	}
	sig := h.signatureOf(f)
	if sig == nil {
		return nil
	}
	if kind := f.flags & functionKindMask; kind == arrowFunction || kind == asyncArrowFunction {
		p.This = value.Text(js.Undefined) // it ignores what it is passed
	}
	return js.Args(p.This, max(p.Count, sig.count), func(i int) (string, value.Value) {
		var param formal
		if i < len(sig.formals) {
			param = sig.formals[i]
		}
		if slot, ok := sig.captures[i]; ok && p.Context != nil {
			return param.name, h.captured(f, &p, slot)
		}
		v := h.argument(f, sig, &p, i)
		switch {
		case param.hasDefault && v.String() == js.Undefined:
			v = unavailable // the default is in a variable that nothing describes
		case sig.copied && param.name != "" && h.mayAssign(f, sig, i):
			param.name += "@entry" // as gdb writes it
		}
		return param.name, v
	})
}

// argument does not take an optimised frame's slot for a formal that may since have been assigned.
func (h *Heap) argument(f *Function, sig *signature, p *Passed, i int) value.Value {
	switch {
	case !p.Optimised || i >= sig.count || sig.copied:
	case i < len(p.Current):
		if p.Current[i] != value.Text(value.OptimizedOut) || h.mayAssign(f, sig, i) {
			return p.Current[i]
		}
	case h.mayAssign(f, sig, i):
		return unavailable
	}
	return p.Value(i)
}

// captured reads a slot of f's own context, which is the frame's current one or encloses it.
func (h *Heap) captured(f *Function, p *Passed, slot int) value.Value {
	context, missing := p.Context()
	if context == 0 {
		return value.Text(missing)
	}
	r := h.Reader()
	for i := 0; i < maxContexts && r.Err() == nil; i++ {
		if r.Element(context, contextScope) == f.scope {
			return r.orUnavailable(r.variable(r.Element(context, slot)))
		}
		context = r.Element(context, contextPrevious)
	}
	return unavailable
}

func (h *Heap) signatureOf(f *Function) *signature {
	return h.signatures.Get(h.Space.Mem, f.Shared, func() *signature { return h.Reader().signature(f) })
}

// signature returns nil if the count of parameters or the scope cannot be read, as stack slots may then be stale.
func (r Reader) signature(f *Function) *signature {
	if f.Script == nil {
		return &signature{}
	}
	sig := &signature{count: max(r.FormalCount(f.Shared)-1, 0)}
	if sig.count == 0 && r.Err() == nil {
		return sig
	}
	s := r.scope(f.scope)
	if sig.captures = r.assignedCaptures(s); r.Err() != nil {
		return nil
	}
	sig.copied = s.flags&simpleParametersFlag == 0
	formals, whole := r.formals(f, s)
	if r.Err() == nil && (len(formals) == sig.count || !whole && len(formals) < sig.count) {
		sig.formals = formals
	}
	return sig
}

// FormalCount counts the parameters of a SharedFunctionInfo, with the receiver.
func (r Reader) FormalCount(shared addr) int {
	return int(r.U16(r.At(shared, r.layout.Shared.FormalCount)))
}

func (f *Function) isWrapped() bool { return f.flags&syntaxKindMask == wrappedSyntax }

func (r Reader) formals(f *Function, s scope) (formals []formal, whole bool) {
	if f.isWrapped() {
		names := r.Field(f.Script.object, r.layout.Script.WrappedArguments)
		count := r.Length(names)
		for i := range min(count, value.MaxArgs) {
			formals = append(formals, formal{name: r.name(r.Element(names, i))})
		}
		return formals, len(formals) == count
	}
	source, start := f.Script.source, r.Smi(r.scopeSlot(s, s.start))
	if start < 0 || start >= source.length {
		return nil, false
	}
	return scanFormals(r.excerpt(source, start, maxFormalsText))
}

// mayAssign is false only if the source shows that formal i keeps the value that it was passed.
func (h *Heap) mayAssign(f *Function, sig *signature, i int) bool {
	if sig.assigned == nil && len(sig.formals) > 0 {
		body, ok := h.Reader().body(f)
		for _, p := range sig.formals[:min(len(sig.formals), value.MaxArgs)] {
			sig.assigned = append(sig.assigned, !ok || mayAssign(body, p.name))
		}
	}
	return i >= len(sig.assigned) || sig.assigned[i]
}

// body returns the function's source from the end of its formals, unless it is too long.
func (r Reader) body(f *Function) (text string, ok bool) {
	s, source := r.scope(f.scope), f.Script.source
	span := r.span(s)
	start, end := span.Start, span.End
	if start < 0 || end <= start || end > source.length || end-start > maxBodyText {
		return "", false
	}
	scanner := formalScanner{r.excerpt(source, start, end-start)}
	if !f.isWrapped() {
		scanner.formals()
	}
	return scanner.rest, r.Err() == nil
}
