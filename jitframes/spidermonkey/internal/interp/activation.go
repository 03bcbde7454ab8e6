// Package interp finds a thread's activations, and the calls of SpiderMonkey's C++ interpreter in them.
//
// An activation is a local variable of the function that starts a run of the interpreter or of generated
// code. It points to its context and to the next older one, and the context points to the newest. No symbol
// leads to the context, so the stack is searched for one activation, and its context says which are live.
package interp

import (
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

type addr = target.Addr

const (
	wordSize = target.WordSize
	// maxSearch is far above the stack that an embedder lets scripts use.
	maxSearch = 64 << 20
	// After shortSearch bytes of stack, it is quicker to try the thread's variables, of which there are fewer than maxThreadLocals.
	shortSearch, maxThreadLocals = 16 << 10, 64 << 10
	// maxExitSearch is lower, as each pointer in the stack must then be tried as a context.
	maxExitSearch = 8 << 20
	// maxStackSpan bounds the distance between two activations of one thread.
	maxStackSpan = 1 << 30
	// contextHead is the part of a JSContext that holds its newest activation.
	// Where exactly depends on the options of the build.
	contextHead = 1024
	// maxOperands bounds, in bytes, a frame with its locals and operand stack.
	maxOperands = 64 << 10
)

// Activations are those of one stop.
type Activations struct {
	*process.View
	Heap   *heap.Heap
	Engine *object.Module
	lists  process.Cache[listKey, list]
	// scriptFrames has, for each range of entryReach bytes, the lowest that was given to NoteScriptFrame.
	scriptFrames map[addr]addr
}

// A listKey has the end of the stack too, as a stack may hold stale pointers to another thread's context.
type listKey struct{ context, stackEnd addr }

// A list has the activations of a context that are known to be live.
type list struct {
	live []addr // in ascending order, so innermost first
	// fault says why the one at faultAt, and so any older one, cannot be reached.
	fault   error
	faultAt addr
}

// An activation is one run of the interpreter. Its frames lie in the heap.
type activation struct {
	layout                     *layout.Interp
	at, sp, pc, current, entry addr
	// unreadable is set, in place of the registers, for a place that may hold one.
	unreadable error
}

// Exits returns the last exit header of each live activation of the JIT in a stack, innermost first.
func (e *Activations) Exits(stack unwind.StackRest) (exits []addr) {
	l, r := &e.Layout.Interp, e.Mem.Reader()
	if e.Layout.InterpCandidates != nil {
		return nil // the two kinds cannot be told apart
	}
	var live []addr
	for at := stack.Low; live == nil && at < min(stack.High, stack.Low+maxExitSearch); at += wordSize {
		r.Reset()
		if context, ok := contextOf(r, l, at); ok && !stack.Contains(context) {
			found, _ := e.listOf(l, context, stack)
			live = found.from(at)
		}
	}
	for _, at := range live {
		// The exit is the first field of its own, as sp is of the interpreter's.
		if exit := r.Word(l.SP.At(r, at)); r.U8(l.Kind.At(r, at)) != 0 && stack.Contains(at) && stack.Low < exit && exit < at && exit%wordSize == 0 {
			exits = append(exits, exit)
		}
	}
	return exits
}

// interpreting lists the interpreter's live activations in a stack, innermost first.
func (e *Activations) interpreting(l *layout.Interp, thread unwind.Thread, stack unwind.StackRest) (found []activation) {
	add := func(at addr) (older []addr) {
		a, older := e.activationAt(l, at, stack)
		if a.at != 0 {
			found = append(found, a)
		}
		return older
	}
	r := e.Mem.Reader()
	contextField, end := l.Context.At(r, 0), min(stack.High, stack.Low+maxSearch)
	start := (stack.Low + wordSize - 1) &^ (wordSize - 1)
	for at := start; at < end && r.Err() == nil; at += wordSize {
		var older []addr
		if at == start+shortSearch {
			older = e.olderByThreadLocals(l, thread, stack, at)
		}
		// The test of one word spares most places the rest.
		if context, err := e.Mem.Word(at + contextField); older == nil && (err != nil || process.IsPointer(context)) {
			older = add(at)
		}
		if older != nil {
			for _, at := range older {
				add(at)
			}
			break
		}
	}
	return found
}

// olderByThreadLocals returns the live activations from an address on, or nil. The engine
// has a thread-local variable for its context, so a deep stack need not be searched.
func (e *Activations) olderByThreadLocals(l *layout.Interp, thread unwind.Thread, stack unwind.StackRest, from addr) []addr {
	if thread.Pointer == 0 {
		return nil
	}
	r := e.Mem.Reader()
	block, err := e.Engine.ThreadBlock(thread.Pointer)
	r.Fail(err)
	for at := block; at < block+min(e.Engine.ThreadBlockSize(), maxThreadLocals) && r.Err() == nil; at += wordSize {
		if context := r.Word(at &^ (wordSize - 1)); process.IsPointer(context) && !stack.Contains(context) {
			if found, err := e.listOf(l, context, stack); err == nil && found.fault == nil && e.isContext(l, found, stack) {
				i, _ := slices.BinarySearch(found.live, from)
				return found.live[i:]
			}
		}
	}
	return nil
}

// isContext tells a context from other objects to which locals point back, by an activation of the interpreter.
func (e *Activations) isContext(l *layout.Interp, found list, stack unwind.StackRest) bool {
	return slices.ContainsFunc(found.live, func(at addr) bool {
		a, older := e.activationAt(l, at, stack)
		return a.at != 0 && older != nil
	})
}

// activationAt returns the interpreter's live activation at an address, and all older ones if the list is
// whole. Where there may be one, but it or its context cannot be read, it returns one that says so.
func (e *Activations) activationAt(l *layout.Interp, at addr, stack unwind.StackRest) (_ activation, older []addr) {
	r := e.Mem.Reader()
	if !stack.Contains(at) || !stack.Contains(l.Entry.At(r, at)) {
		return activation{}, nil
	}
	context, ok := contextOf(r, l, at)
	if ok && stack.Contains(context) {
		return activation{}, nil // the head of an empty ring points at itself, and would pass for both
	}
	a := activation{layout: l, at: at, current: r.Word(l.Current.At(r, at))}
	if ok = ok && process.IsPointer(a.current) && (!l.Kind.Known() || r.U8(l.Kind.At(r, at)) == 0); ok {
		a.sp, a.pc, a.entry = r.Word(l.SP.At(r, at)), r.Word(l.PC.At(r, at)), r.Word(l.Entry.At(r, at))
	}
	if r.Err() != nil && e.mayBeLive(l, at, context, stack) {
		return activation{layout: l, at: at, unreadable: r.Err()}, nil
	} else if !ok || !process.IsPointer(a.sp) || !a.pc.Plausible() || !process.IsPointer(a.entry) {
		return activation{}, nil
	}
	// The unwritten locals of any frame may hold what is left of an old activation.
	found, why := e.listOf(l, context, stack)
	if live := found.from(at); live != nil && found.fault == nil {
		return a, live[1:]
	} else if live != nil {
		return a, nil
	} else if why == nil && at > found.faultAt {
		why = found.fault
	}
	if why != nil && e.IsMapped(context) && a.sp > a.current && a.sp-a.current < maxOperands {
		return activation{layout: l, at: at, unreadable: why}, nil
	}
	return activation{}, nil
}

// mayBeLive is for a place that cannot be read whole. context is zero if even that is unreadable. Few places
// stand for a long run of those: a frame that reaches into it holds its start, or a page's first or last word.
func (e *Activations) mayBeLive(l *layout.Interp, at, context addr, stack unwind.StackRest) bool {
	if context == 0 {
		_, err := e.Mem.Word(at - wordSize)
		return err == nil || (at+wordSize)%target.PageSize <= wordSize
	}
	found, _ := e.listOf(l, context, stack)
	return found.from(at) != nil || found.fault != nil && at >= found.faultAt
}

// contextOf returns the context of an activation of either kind, if one may be at an address.
func contextOf(r *target.Reader, l *layout.Interp, at addr) (addr, bool) {
	context, previous := r.Word(l.Context.At(r, at)), r.Word(l.Previous.At(r, at))
	return context, r.Err() == nil && process.IsPointer(context) && (previous == 0 || isOlder(previous, at))
}

func isOlder(activation, than addr) bool { return activation > than && activation-than < maxStackSpan }

// from returns an activation and the older ones, or nil if it is not live.
func (l list) from(at addr) []addr {
	if i, isLive := slices.BinarySearch(l.live, at); isLive {
		return l.live[i:]
	}
	return nil
}

// listOf returns the activations of a context that runs on a stack. The context also points
// at its newest JIT and profiled activations, but those are on the same list.
func (e *Activations) listOf(l *layout.Interp, context addr, stack unwind.StackRest) (list, error) {
	return e.lists.Get(e.Mem, listKey{context, stack.High}, func() (found list, err error) {
		r := e.Mem.Reader()
		// The first word heads a list of roots, which point back at the context too.
		for field := addr(wordSize); field < contextHead && r.Err() == nil; field += wordSize {
			if head := r.Word(context + field); max(head, stack.Low)-min(head, stack.Low) < maxStackSpan {
				var chain []addr
				var end addr
				fault := e.Mem.Probe(func() { chain, end = e.follow(l, context, head) })
				if found.live = append(found.live, chain...); fault != nil && (found.fault == nil || end < found.faultAt) {
					found.fault, found.faultAt = fault, end
				}
			}
		}
		slices.Sort(found.live)
		found.live = slices.Compact(found.live)
		return found, r.Err()
	})
}

// follow follows a chain of activations, and returns nil if it is none. end is the last place that it looked at.
func (e *Activations) follow(l *layout.Interp, context, at addr) (chain []addr, end addr) {
	r := e.Mem.Reader()
	for process.IsPointer(at) && r.Word(l.Context.At(r, at)) == context {
		chain = append(chain, at)
		previous := r.Word(l.Previous.At(r, at))
		if previous == 0 {
			return chain, at
		} else if !isOlder(previous, at) {
			return nil, at
		}
		at = previous
	}
	if r.Err() != nil {
		return chain, at // the older part of the stack may be missing from a core
	}
	return nil, at
}
