package heap

import (
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

// A CallSite is a call that an error has recorded.
type CallSite struct {
	// Function is nil for a call of WebAssembly's, or of one of its builtins.
	Function *Function
	// Offset is in the script if IsPosition, and otherwise in the bytecode. A combinator's is the index of its element.
	Offset              int
	IsPosition, IsAsync bool
}

// A Thrown is what a script has thrown.
type Thrown struct {
	// Class is empty for what is no error, and has recorded no stack.
	Class string
	// Message is nil if there is none.
	Message value.Value
	// The stack is Sites until it is first read, and Text from then on.
	Sites []CallSite
	Text  string
	// Err says why the stack is unknown.
	Err error
}

// MaxStackText bounds an error's message and its formatted stack, in characters.
const MaxStackText = 1 << 20

// ThrownBy returns the value that a JSMessageObject tells of.
func (r Reader) ThrownBy(message addr) addr { return r.Field(message, r.layout.MessageArgument) }

// Thrown reads an error.
func (h *Heap) Thrown(object addr) (thrown Thrown) {
	r := h.Reader()
	if !r.isReceiver(object) {
		return thrown
	}
	var stack addr
	thrown.Err = r.check(func() {
		if stack = r.recordedStack(object); h.Is(stack, h.Layout.Thrown.StackData) {
			stack = r.Field(stack, h.Layout.StackData)
		}
		if r.isString(stack) {
			thrown.Text, thrown.Err = h.longText(stack, MaxStackText)
			r.Fail(thrown.Err)
		} else if h.Is(stack, h.Layout.Class.FixedArray) {
			thrown.Sites = r.callSites(stack)
		}
	})
	if thrown.Sites != nil || thrown.Text != "" || h.Is(object, h.Layout.Thrown.Error) {
		if h.Space.Mem.TrackReadFaults(func() { thrown.Class = h.class(mapOf(h.Space.Mem.Reader(), object)) }) != nil || thrown.Class == "" {
			thrown.Class = value.Unavailable
		}
		var err error
		if fault := h.Space.Mem.TrackReadFaults(func() { thrown.Message, err = h.lookup(object, "message", "", 0) }); fault != nil || err != nil {
			thrown.Message = unavailable
		}
	}
	return thrown
}

// recordedStack returns what an object holds under V8's private symbol for that.
// Those symbols have no descriptions, but this is the first that an error is given.
func (r Reader) recordedStack(object addr) addr {
	l := r.layout
	for p := range r.properties(object) {
		if r.heap.Is(p.key, l.Type.Symbol) && r.U32(r.At(p.key, l.Object.SymbolFlags))&privateFlag != 0 && r.heap.IsUnset(r.Field(p.key, l.Value.SymbolName)) {
			return p.content
		}
	}
	return 0
}

func (r Reader) callSites(array addr) (sites []CallSite) {
	// The flag of a known position has moved up, for one that only a call without a function has.
	const isAsync, isPosition = 1 << 5, 1<<6 | 1<<7
	l, length, size := r.layout, r.Length(array), 1
	inRows := length > 0 && !r.heap.Is(r.Element(array, 0), l.Thrown.CallSite)
	if inRows {
		if size = max(r.Get(l.SiteRow.Size), 1); length%size != 0 {
			r.Failf("the array %v has no call sites", array)
		}
	}
	for i := range min(length/size, limits.Frames) {
		field := func(inObject, inRow layout.Field) addr {
			if inRows {
				return r.Element(array, i*size+r.Get(inRow))
			}
			return r.Field(r.Expect(r.Element(array, i), l.Thrown.CallSite, "a call site"), inObject)
		}
		function, flags := field(l.CallSite.Function, l.SiteRow.Function), r.Smi(field(l.CallSite.Flags, l.SiteRow.Flags))
		site := CallSite{Offset: r.Smi(field(l.CallSite.Offset, l.SiteRow.Offset)), IsPosition: flags&isPosition != 0, IsAsync: flags&isAsync != 0}
		if r.Err() != nil {
			break
		} else if !IsSmi(function) {
			site.Function = r.heap.Function(function)
		}
		sites = append(sites, site)
	}
	return sites
}
