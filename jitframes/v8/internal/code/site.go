package code

import (
	"errors"
	"math"
	"strconv"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

// ErrNoPosition means that the code's table does not tell where an instruction comes from.
var ErrNoPosition = errors.New("V8 keeps no position for this instruction")

type site struct {
	pc          addr
	interrupted bool
}

// A Site is what every frame at one place in optimised code stands for, innermost first.
type Site struct {
	Calls []unwind.Call
	// States has one for each call, if their places are known.
	States []State
	// Err says why there are no calls.
	Err error
}

// A State is what the deoptimiser would give one call.
type State struct {
	// Values has the closure, the receiver and the arguments. It is nil for a builtin.
	Values  []Value
	Context Value
	Place   heap.Place
}

// SiteAt prefers a translation, which V8's own traces use. Only that has the
// builtins that were inlined, and only calls have one.
func (x *Index) SiteAt(c *Code, pc addr, interrupted bool) Site {
	return x.sites.Get(x.mem, site{pc, interrupted}, func() (found Site) {
		if err := fields.Require(x.layout.Deopt.Exits, x.layout.Deopt.Entries); err != nil {
			return Site{Err: err}
		}
		var index int
		var translated bool
		fault := x.mem.Probe(func() { index, translated = x.deoptIndex(c, pc, interrupted) })
		if translated {
			if found = x.translatedSite(c, index); interrupted {
				found.States = nil // a value may be on its way to its slot
			}
		} else if found = x.positionedSite(c, pc); found.Err == nil {
			if fault != nil || x.mayInlineBuiltins(c) {
				found.Calls[0].Doubt(unwind.InlinedBuiltins, fault)
			}
			for i := range len(found.Calls) - 1 {
				found.Calls[i].DoubtIf(unwind.RunTimeName, fault)
			}
		}
		unwind.MarkInlined(found.Calls)
		return found
	})
}

// MayInline is false if the code is known to have no inlined calls.
func (x *Index) MayInline(c *Code) bool {
	r := x.heap.Reader()
	return r.Smi(r.Element(c.data, r.Get(x.layout.Deopt.InlinedCount))) != 0 || r.Err() != nil
}

// A Value says where optimised code has something while it makes a call, and so has nothing in registers.
type Value struct {
	code *Code
	role layout.OpRole
	// index is that of a literal, or of a stack slot. Slot 0 is the return address, and the others lie below it.
	index int
}

func (v Value) slot(returnSlot addr) addr { return returnSlot.Add(-int64(v.index) * target.WordSize) }

// Tagged reads a value that is kept as a tagged word, in the frame whose return address is at returnSlot.
func (x *Index) Tagged(v Value, returnSlot addr) (tagged addr, ok bool) {
	r := x.heap.Reader()
	switch v.role {
	case layout.OpLiteral:
		tagged = x.literal(r, v.code, v.index)
	case layout.OpTaggedSlot:
		tagged = r.Word(v.slot(returnSlot))
	default:
		return 0, false
	}
	return tagged, r.Err() == nil
}

// Show is Tagged for a value of any type.
func (x *Index) Show(v Value, returnSlot addr) value.Value {
	if tagged, ok := x.Tagged(v, returnSlot); ok {
		return x.heap.Ref(tagged)
	}
	r, slot, shown := x.mem.Reader(), v.slot(returnSlot), ""
	switch v.role {
	case layout.OpInt32Slot:
		shown = js.Number(float64(r.I32(slot)))
	case layout.OpUint32Slot:
		shown = js.Number(float64(r.U32(slot)))
	case layout.OpBoolSlot:
		shown = strconv.FormatBool(r.U32(slot) != 0)
	case layout.OpDoubleSlot:
		shown = js.Number(math.Float64frombits(r.U64(slot)))
	case layout.OpOptimizedOut, layout.OpCapturedObject:
		shown = value.OptimizedOut
	}
	if shown == "" || r.Err() != nil {
		shown = value.Unavailable
	}
	return value.Text(shown)
}
