package heap

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/v8/internal/syntax"
)

// The types of context, from the first.
const (
	blockContext    = 1
	catchContext    = 2
	evalContext     = 4
	functionContext = 5
	moduleContext   = 6
	nativeContext   = 7
	scriptContext   = 8
	withContext     = 9

	sloppyEvalFlag = 1 << 4 // of a scope
)

var (
	errUnnamed = unwind.Caveatf("V8 names only captured variables")
	errWith    = errors.New("a with statement may hide the outer ones")
)

// A Standing says where a call is, and so which variables it sees.
type Standing struct {
	Callee addr
	// Context is the current one. If that is zero, the call's own variables read as Missing.
	Context addr
	Missing string
	Place   Place
}

// A listing gathers the variables that one call sees.
type listing struct {
	Reader
	function *Function
	declared *syntax.Table
	// own is the function's text, and at the part of it in which the call stands.
	own, at   syntax.Span
	seen      map[string]bool
	variables []value.Variable
}

// Locals implements unwind.LocalScope.
func (h *Heap) Locals(call Standing) ([]value.Variable, error) {
	f := h.Function(call.Callee)
	if f.Err != nil {
		return nil, f.Err
	} else if f.Script == nil {
		return nil, unwind.ErrNoLocals
	}
	declared, err := f.Script.declarations()
	if err != nil {
		return nil, err
	}
	l := listing{Reader: h.Reader(), function: f, declared: declared, seen: map[string]bool{}}
	if l.own = (syntax.Span{End: f.Script.source.length + 1}); !f.isTop {
		l.own = l.span(l.scope(f.scope))
	}
	if l.at = l.own; call.Place.Err == nil && l.own.Start <= call.Place.Offset && call.Place.Offset < l.own.End {
		l.at = syntax.Span{Start: call.Place.Offset, End: call.Place.Offset + 1}
	}
	l.addAll(call)
	if l.hideFormals(); l.Err() != nil {
		return l.variables, l.Err()
	}
	return l.variables, errUnnamed
}

// A link is one of a chain of contexts.
type link struct {
	context, scopeInfo addr
	kind               int
	// from is where in the script its scope starts at the earliest. It is negative for another script's.
	from int
}

func (l *listing) addAll(call Standing) {
	outer := l.Field(call.Callee, l.layout.Context.InFunction)
	if call.Context == 0 && !l.function.isTop {
		list := l.heap.bindingsOf(l.function.scope, false)
		l.Fail(list.err)
		for _, b := range list.bindings {
			if l.shows(link{scopeInfo: l.function.scope, from: l.own.Start}, b) {
				l.variables = append(l.variables, value.Variable{Name: b.name, Value: value.Text(call.Missing)})
			}
		}
	}
	start := call.Context
	if start == 0 {
		start = outer
	}
	for _, c := range l.chain(start, outer) {
		if l.Err() != nil {
			break
		}
		l.add(c)
	}
}

// hideFormals adds a variable without a value for each formal whose name a block may have taken for one on the stack.
func (l *listing) hideFormals() {
	sig := l.heap.signatureOf(l.function)
	if sig == nil || l.function.isTop {
		return
	}
	functions := l.declared.Declaring(syntax.Function, l.at)
	isBlock := func(s syntax.Span) bool {
		return s.Start > l.own.Start && s.End < l.own.End && !slices.Contains(functions, s)
	}
	for _, f := range sig.formals {
		listed := slices.ContainsFunc(l.variables, func(v value.Variable) bool { return v.Name == f.name })
		if !listed && slices.ContainsFunc(l.declared.Declaring(f.name, l.at), isBlock) {
			l.variables = slices.Insert(l.variables, 0, value.Variable{Name: f.name, Value: unavailable})
		}
	}
}

// chain lists the contexts from start outwards. Those before outer are the call's own.
func (l *listing) chain(start, outer addr) (chain []link) {
	own := -1
	for context := start; l.Err() == nil; context = l.Element(context, contextPrevious) {
		if context == outer {
			own = len(chain)
		}
		kind := l.heap.TypeOf(context) - l.Get(l.layout.Context.FirstType)
		if kind == nativeContext {
			break
		} else if kind < 0 || kind > withContext || len(chain) == maxContexts {
			l.Failf("%v is not a context", context)
		}
		chain = append(chain, link{context: context, scopeInfo: l.Element(context, contextScope), kind: kind})
	}
	if own < 0 {
		l.Failf("the frame's context is not the function's")
	}
	// The contexts around an eval are of another script, up to the first whose text is found in this one.
	from := 0
	if l.function.Script.isEval {
		from = -1
	}
	for i := len(chain) - 1; i >= 0 && l.Err() == nil; i-- {
		if i == own-1 {
			from = l.own.Start
		}
		switch c := &chain[i]; {
		case c.kind == functionContext:
			if span := l.span(l.scope(c.scopeInfo)); from >= 0 || slices.Contains(l.declared.Declaring(syntax.Function, l.at), span) {
				from = max(span.Start, 0)
			}
		case c.kind == evalContext && l.span(l.scope(c.scopeInfo)) == syntax.Span{End: l.function.Script.source.length}:
			from = 0
		}
		chain[i].from = from
	}
	return chain
}

func (l *listing) add(c link) {
	if c.kind == withContext {
		l.Fail(errWith)
		return
	}
	list := l.heap.bindingsOf(c.scopeInfo, c.kind == moduleContext)
	if l.Fail(list.err); list.slots != l.Length(c.context) || !slices.Contains(namedContexts, c.kind) {
		l.Failf("the context %v does not fit its scope", c.context)
	}
	for _, b := range list.bindings {
		if l.Err() == nil && l.shows(c, b) {
			l.variables = append(l.variables, value.Variable{Name: b.name, Value: l.heap.bound(c.context, b, c.kind == scriptContext)})
		}
	}
	// An eval declares its variables in an object.
	const extensible = sloppyEvalFlag | contextExtensionFlag
	if c.kind != moduleContext && c.kind != scriptContext && l.scope(c.scopeInfo).flags&extensible == extensible {
		if added := l.Element(c.context, contextExtension); l.isReceiver(added) {
			for p := range l.properties(added) {
				if name := l.name(p.key); l.Err() == nil && l.shows(c, binding{name: name, cell: -1, parameter: notAParameter}) {
					l.variables = append(l.variables, value.Variable{Name: name, Value: l.propertyValue(p)})
				}
			}
		}
	}
}

var namedContexts = []int{blockContext, catchContext, evalContext, functionContext, moduleContext, scriptContext}

// shows reports whether a binding is what its name means where the call stands, and is not among the call's arguments.
func (l *listing) shows(c link, b binding) bool {
	// V8's own have names that no variable could.
	if l.seen[b.name] || b.name == "" || strings.ContainsAny(b.name, ".#*<") {
		return false
	}
	l.seen[b.name] = true
	if c.scopeInfo == l.function.scope && !l.function.isTop && l.isArgument(b) {
		return false
	}
	// One declaration is the binding's own, unless it is imported or made by other text.
	scopes := slices.DeleteFunc(l.declared.Declaring(b.name, l.at), func(s syntax.Span) bool { return s.Start < c.from })
	if b.cell < 0 || c.from < 0 {
		return len(scopes) == 0
	}
	// A class has its name twice: within its braces, and in the block around.
	return len(scopes) <= 1 || c.kind == blockContext && l.isClassScope(c, scopes[0]) && !slices.ContainsFunc(scopes[1:], func(s syntax.Span) bool {
		return s.Start >= scopes[0].Start
	})
}

func (l *listing) isArgument(b binding) bool {
	sig := l.heap.signatureOf(l.function)
	return sig != nil && b.parameter < len(sig.formals) || b.name == "this" && !l.function.isDerivedConstructor()
}

// isClassScope may read past the scope of a block, which has no place in the source in earlier versions.
func (l *listing) isClassScope(c link, braces syntax.Span) bool {
	r := l.heap.Reader()
	return slices.Contains(l.declared.Declaring(syntax.Class, l.at), braces) && r.span(r.scope(c.scopeInfo)).End == braces.End && r.Err() == nil
}

// maxScanned is the most characters of a script whose variables are listed.
const maxScanned = 1 << 25

type scanned struct {
	table *syntax.Table
	err   error
}

// declarations scans the script.
func (s *Script) declarations() (*syntax.Table, error) {
	h := s.heap
	result := h.declarations.Get(h.Space.Mem, s.object, func() (result scanned) {
		r, given := h.Reader(), []string{"this"}
		if r.Fail(s.sourceErr); s.source.length > maxScanned {
			return scanned{err: fmt.Errorf("the script has over %d characters", maxScanned)}
		}
		if names := r.Field(s.object, h.Layout.Script.WrappedArguments); h.Is(names, h.Layout.Class.FixedArray) {
			given = append(given, "arguments")
			for i := 0; i < min(r.Length(names), maxVariables) && r.Err() == nil; i++ {
				given = append(given, r.name(r.Element(names, i)))
			}
		}
		source := r.units(s.source)
		if result.err = r.Err(); result.err == nil {
			result.table, result.err = syntax.Scan(source, given...)
		}
		return result
	})
	return result.table, result.err
}
