package interp

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

var errInTransit = errors.New("the interpreter is entering or leaving a call")

// A frame is a call that the interpreter runs.
type frame struct {
	slots heap.FrameSlots
	argc  int
	pc    addr
	// returned says that the result has taken the callee's slot.
	returned bool
}

// Runs lists the interpreter's runs in a stack, innermost first.
func (e *Activations) Runs(thread unwind.Thread, stack unwind.StackRest) (runs []unwind.Run) {
	var found []activation
	// What cannot be read is a run that says so.
	_ = e.Mem.Probe(func() { found = e.search(thread, stack) })
	for _, a := range found {
		runs = append(runs, unwind.Run{Anchor: a.at, Calls: func(host *unwind.Frame) []unwind.Call { return e.calls(&a, host == nil) }})
	}
	return runs
}

// search believes a candidate layout only for the activations whose innermost frame agrees with it.
func (e *Activations) search(thread unwind.Thread, stack unwind.StackRest) []activation {
	if e.Layout.InterpCandidates == nil {
		return e.interpreting(&e.Layout.Interp, thread, stack)
	}
	for _, l := range e.Layout.InterpCandidates {
		found := slices.DeleteFunc(e.interpreting(l, thread, stack), func(a activation) bool {
			_, err := e.frameAt(l, a.current, a.pc)
			return a.unreadable != nil || err != nil
		})
		if len(found) > 0 {
			e.Layout.Interp = *l
			return found
		}
	}
	return nil
}

// calls lists an activation's calls, innermost first, as far as they can be read.
func (e *Activations) calls(a *activation, inGap bool) (calls []unwind.Call) {
	const maxFrames = 1 << 20
	l, r, pc := a.layout, e.Mem.Reader(), a.pc
	r.Fail(a.unreadable)
	for at := range r.List(a.current, l.Caller.At(r, 0), maxFrames) {
		f, err := e.frameAt(l, at, pc)
		if err != nil {
			r.Failf("the frame at %v is half built or unreadable: %w", at, err)
			break
		}
		if at != a.current || !e.hasLeft(a, f, inGap) {
			calls = append(calls, e.callOf(f))
		}
		if at == a.entry {
			return calls
		}
		pc = r.Word(l.CallerPC.At(r, at))
	}
	r.Failf("their list is broken")
	return append(calls, unwind.UnreadCalls(process.RuntimeName, r.Err()))
}

func (e *Activations) callOf(f *frame) unwind.Call {
	call, c := unwind.Call{Runtime: process.RuntimeName, Kind: "interp"}, f.slots.Callee
	e.Heap.Describe(&call, c)
	b, err := e.Heap.BodyOf(c.Script)
	if err == nil && !b.Contains(f.pc) {
		err = errInTransit
	}
	place := e.Heap.SetLine(&call, c, f.pc-b.Start, err)
	call.Scope = heap.Scope(func() heap.Frame {
		return heap.Frame{Heap: e.Heap, Callee: c, Slots: &f.slots, Actuals: f.argc, At: place}
	})
	return call
}

func (e *Activations) frameAt(l *layout.Interp, at, pc addr) (f *frame, err error) {
	const calleeSlot = 2 * wordSize // below the arguments, under this
	r, scriptField := e.Mem.Reader(), &e.Layout.Function.Script
	f = &frame{pc: pc, argc: int(r.U32(l.Argc.At(r, at))), slots: heap.FrameSlots{
		Heap: e.Heap, Argv: r.Word(l.Argv.At(r, at)), LocalStep: wordSize,
		Environment: heap.Box(heap.TypeObject, r.Word(l.Env.At(r, at))), Arguments: heap.Undefined,
	}}
	if size, known := e.Layout.Values.InterpLocals.Lookup(); known {
		f.slots.Locals = at + addr(size)
	}
	if int(r.U32(l.Flags.At(r, at)))&l.ArgsObjectFlag.Get(r) != 0 {
		f.slots.Arguments = heap.Box(heap.TypeObject, r.Word(l.ArgsObject.At(r, at)))
	}
	// A top level or an eval has null or its global object in place of a function.
	script := r.Word(l.Script.At(r, at))
	token := r.Word(e.Layout.Script.Function.At(r, script))
	isFunction := token != 0 && r.Word(scriptField.At(r, token)) == script
	if r.Err() != nil {
		return nil, r.Err()
	}
	if !isFunction {
		token = script | heap.ScriptTag
	} else if called := heap.Value(r.Word(f.slots.Argv - calleeSlot)).Cell(); process.IsPointer(called) && r.Word(scriptField.At(r, called)) == script {
		token = called // the closure may have a name of its own
	} else {
		f.returned = r.Err() == nil
	}
	f.slots.Callee, err = e.Heap.Callee(token)
	return f, err
}

// hasLeft reports whether an activation's innermost frame is no longer a call of
// the interpreter's, though it is still on the list.
func (e *Activations) hasLeft(a *activation, f *frame, inGap bool) bool {
	l, r := a.layout, e.Mem.Reader()
	if int(r.U32(l.Flags.At(r, a.current)))&l.InJITFlag.Get(r) != 0 {
		// It has moved into the JIT in the middle of a loop, if its machine frame is there. In a gap that is not seen.
		lowest, ok := e.scriptFrames[a.at/entryReach]
		return inGap || ok && lowest < a.at || e.scriptFrames[a.at/entryReach-1] != 0
	}
	if a.current == a.entry {
		// This also rejects the frame that a new activation inherits from an old
		// one in its place, until its own registers are written.
		return f.returned
	}
	// A return restores the caller's pc some instructions before its frame.
	b, err := e.Heap.BodyOf(f.slots.Callee.Script)
	return a.pc == r.Word(l.CallerPC.At(r, a.current)) && err == nil && !b.Contains(a.pc)
}

// entryReach bounds the stack between an activation and the header of the frame
// that left it for the JIT. Most of it is for 20,000 arguments.
const entryReach = 256 << 10

// NoteScriptFrame tells where a walk has met the machine frame of a script. The engine marks a call that moves
// into the JIT, and lists the new activation, before that frame is built and until after it is popped. So
// only the walk can tell whether the call is still the interpreter's to show.
func (e *Activations) NoteScriptFrame(header addr) {
	if e.scriptFrames == nil {
		e.scriptFrames = map[addr]addr{}
	}
	if lowest, ok := e.scriptFrames[header/entryReach]; !ok || header < lowest {
		e.scriptFrames[header/entryReach] = header
	}
}
