package v8

import (
	"encoding/binary"
	"errors"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

// suspendedKind is that of a function which waits in an await, and so runs in no tier.
const suspendedKind = "suspended"

// microtaskLoop is the builtin that runs microtasks. It keeps the running one among the isolate's roots.
const microtaskLoop = "RunMicrotasks"

var errNoIsolate = errors.New("the isolate was not found")

// AsyncCallers implements unwind.Awaited.
func (f *frame) AsyncCallers(unwind.Thread) (calls []unwind.Call) {
	if f.builtin.Name != microtaskLoop || f.interrupted || !f.layout.ReadsHeap() {
		return nil
	}
	root := f.microtaskRoot()
	if root == 0 {
		return []unwind.Call{unwind.UnknownAwaiters(heap.RuntimeName, errNoIsolate)}
	}
	job := f.runningJob(root)
	if job == 0 {
		return nil
	}
	r := f.heap.Reader()
	for awaiter := range r.Awaiters(job, f.builtins.Name) {
		if awaiter.Function == nil {
			index := unwind.Snapshot{value.Variable{Name: "index", Value: js.Index(awaiter.Index)}}
			calls = append(calls, unwind.Call{Runtime: heap.RuntimeName, Kind: code.BuiltinKind, Function: awaiter.Combinator, Scope: index})
		} else if awaiter.Function.IsVisible() {
			calls = append(calls, awaiter.Function.CallAt(suspendedKind, f.code.SuspendedPlace(awaiter.Function.Shared, awaiter.FromArray)))
		}
	}
	if r.Err() != nil {
		calls = append(calls, unwind.UnknownAwaiters(heap.RuntimeName, r.Err()))
	}
	return calls
}

// microtaskRoot returns the root register of the loop's frame, or zero. A thread that was
// not stopped may lack it, but the C++ caller of the loop's Entry frame has the isolate at hand.
func (f *frame) microtaskRoot() addr {
	const maxTrampolines, maxStack = 2, 64 << 20
	if f.root != 0 {
		return f.root
	}
	// The isolate's innermost handler lies on this stack, in that frame or a newer one.
	fp, handlerField := f.fp, offsetAfter(string(f.builtins.Code("JSEntry", 0, maxEntrySize)), f.uses.storeHandler)
	for range maxTrampolines {
		fp = f.word(fp, callerFPSlot)
		if kind, _ := f.kindAt(fp); !kind.isEntry() || handlerField == 0 {
			continue
		}
		for _, saved := range f.uses.entrySaved {
			root := f.word(fp, saved.Offset) + rootBias
			if handler, _ := f.mem.ProbeWord(root.Add(handlerField)); fp-handler < maxStack {
				return root
			}
		}
	}
	return 0
}

// runningJob returns the microtask that is running, if that is a promise's. No constant
// tells its place, but it is the only one of the loop's stores into the isolate that can hold a job.
func (f *frame) runningJob(root addr) addr {
	const offsetSize = 4
	text := f.mem.Reader().Bytes(f.builtin.Start, int(f.builtin.Size))
	for at := range text {
		if size := f.uses.storeToRoot(text[at:]); size > 0 && at+size+offsetSize <= len(text) {
			if stored := f.word(root, int64(int32(binary.LittleEndian.Uint32(text[at+size:])))); f.heap.IsPromiseJob(stored) {
				return stored
			}
		}
	}
	return 0
}
