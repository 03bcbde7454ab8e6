package spidermonkey

import (
	"iter"
	"maps"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// maxActivationSearch is far above the stack that an embedder lets scripts use.
	maxActivationSearch = 64 << 20
	// maxStackSpan bounds the distance between two activations of one thread.
	maxStackSpan = 1 << 30
	// contextHead is the part of a JSContext that holds its newest activation.
	// Where exactly depends on the options of the build.
	contextHead = 1024
	// maxOperands bounds, in bytes, a frame with its locals and operand stack.
	maxOperands = 64 << 10
)

// An activation is one run of the C++ interpreter. It is a local variable of
// Interpret, and holds a list of frames that lie in the heap.
type activation struct {
	layout                 *interpLayout
	at, context            addr
	sp, pc, current, entry addr
	// unreadable is set, and nothing but at, for a place that may hold one.
	unreadable error
}

// interpActivations yields the live activations in a stack, innermost first. It searches
// the stack until it has one, whose context lists the others.
func (v *view) interpActivations(l *interpLayout, stack unwind.StackRest) iter.Seq[activation] {
	return func(yield func(activation) bool) {
		end := min(stack.High, stack.Low+maxActivationSearch)
		for at := (stack.Low + wordSize - 1) &^ (wordSize - 1); at < end; at += wordSize {
			// The test of one word spares most places the rest.
			if context, err := v.mem.ProbeWord(at + l.activation.context); err == nil && !isPointer(context) {
				continue
			}
			a, list := v.activationAt(l, at, stack)
			if a.at != 0 && !yield(a) {
				return
			}
			if list == nil || list.lost != nil {
				continue
			}
			for _, older := range slices.Sorted(maps.Keys(list.live)) {
				if a, _ := v.activationAt(l, older, stack); older > at && a.at != 0 && !yield(a) {
					return
				}
			}
			return
		}
	}
}

// activationAt returns the live activation at an address, with its context's list. Where there
// may be one, but it or its context cannot be read, it returns one that says so. Otherwise it is zero.
func (v *view) activationAt(l *interpLayout, at addr, stack unwind.StackRest) (activation, *activationList) {
	shape := &l.activation
	if !stack.Contains(at) || !stack.Contains(at+shape.entry) {
		return activation{}, nil
	}
	r := v.mem.Reader()
	context, previous := r.Word(at+shape.context), r.Word(at+shape.previous)
	a := activation{layout: l, at: at, context: context, current: r.Word(at + shape.current)}
	if r.Err() != nil {
		// A frame that reaches into an unreadable page holds its first or its last word.
		if offset := at % target.PageSize; offset != 0 && offset != target.PageSize-wordSize {
			return activation{}, nil
		}
		return activation{at: at, unreadable: r.Err()}, nil
	}
	if !isPointer(a.current) || previous != 0 && !isOlder(previous, at) || shape.kind != 0 && r.U8(at+shape.kind) != 0 {
		return activation{}, nil
	}
	a.sp, a.pc, a.entry = r.Word(at+shape.sp), r.Word(at+shape.pc), r.Word(at+shape.entry)
	if !isPointer(a.sp) || !a.pc.Plausible() || !isPointer(a.entry) {
		return activation{}, nil
	}
	// The unwritten locals of any frame may hold what is left of an old activation.
	list, why := v.liveActivations(shape, context, at)
	if list.live[at] {
		return a, list
	}
	if why == nil && at > list.lostAt {
		why = list.lost
	}
	if why != nil && v.isMapped(context) && a.sp > a.current && a.sp-a.current < maxOperands {
		return activation{at: at, unreadable: why}, nil
	}
	return activation{}, nil
}

func isOlder(activation, than addr) bool { return activation > than && activation-than < maxStackSpan }

// An activationList has the activations of a context that are known to be live.
type activationList struct {
	live map[addr]bool
	// lost says why the one at lostAt, and so any older one, cannot be reached.
	lost   error
	lostAt addr
}

// liveActivations returns the activations of a context whose stack is around near.
// The context also points at its newest JIT and profiled activations, but those
// are on the same list.
func (v *view) liveActivations(l *activationLayout, context, near addr) (*activationList, error) {
	known := v.live[context]
	if known == nil {
		known = new(lazy[*activationList])
		v.live[context] = known
	}
	return known.get(func() (*activationList, error) {
		r, list := v.mem.Reader(), &activationList{live: map[addr]bool{}}
		// The first word heads a list of roots, which point back at the context too.
		for field := addr(wordSize); field < contextHead && r.Err() == nil; field += wordSize {
			if head := r.Word(context + field); max(head, near)-min(head, near) < maxStackSpan {
				var found []addr
				var end addr
				lost := v.mem.TrackReadFaults(func() { found, end = v.activationsFrom(l, context, head) })
				for _, at := range found {
					list.live[at] = true
				}
				if lost != nil && (list.lost == nil || end < list.lostAt) {
					list.lost, list.lostAt = lost, end
				}
			}
		}
		return list, r.Err()
	})
}

// activationsFrom follows a list of activations, and returns nil if it is none.
// end is the last place that it looked at.
func (v *view) activationsFrom(l *activationLayout, context, at addr) (list []addr, end addr) {
	r := v.mem.Reader()
	for isPointer(at) && r.Word(at+l.context) == context {
		list = append(list, at)
		previous := r.Word(at + l.previous)
		if previous == 0 {
			return list, at
		}
		if !isOlder(previous, at) {
			return nil, at
		}
		at = previous
	}
	if r.Err() != nil {
		return list, at // the older part of the stack may be missing from a core
	}
	return nil, at
}
