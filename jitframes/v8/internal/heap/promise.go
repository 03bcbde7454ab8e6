package heap

import (
	"iter"

	"github.com/jitbt/jitbt/internal/limits"
)

// An Awaiter is a suspended function, or a combinator such as Promise.all.
type Awaiter struct {
	// Function is nil for a combinator. FromArray is where it stands, as Ignition counts.
	Function  *Function
	FromArray int
	// Index says which of the Combinator's promises it is that is awaited here.
	Combinator string
	Index      int
}

// The slots of the contexts of V8's own handlers.
const generatorSlot, resolvedPromiseSlot, capabilitySlot = contextExtension, 2, 3

// resumers are the builtins that handle a promise for an await or a yield.
var resumers = map[string]bool{
	"AsyncFunctionAwaitResolveClosure": true, "AsyncFunctionAwaitRejectClosure": true,
	"AsyncGeneratorAwaitResolveClosure": true, "AsyncGeneratorAwaitRejectClosure": true,
	"AsyncGeneratorYieldWithAwaitResolveClosure": true,
}

// IsPromiseJob reports whether a word is a microtask that runs a promise's handler.
func (h *Heap) IsPromiseJob(tagged addr) bool {
	return h.Is(tagged, h.Layout.Async.FulfillJob) || h.Is(tagged, h.Layout.Async.RejectJob)
}

// An awaitReader follows promises. builtinName names a builtin by its number.
type awaitReader struct {
	Reader
	builtinName func(id int) string
}

// Awaiters yields what waits for a running job, innermost first. Like V8's own
// traces, it ends at a promise that is settled or has not just one handler.
func (r Reader) Awaiters(job addr, builtinName func(id int) string) iter.Seq[Awaiter] {
	return func(yield func(Awaiter) bool) {
		const statusMask = 3
		a, l, seen := awaitReader{r, builtinName}, r.layout, map[addr]bool{}
		for promise := a.promiseOfJob(job); r.Err() == nil && r.heap.Is(promise, l.Class.Promise); {
			if seen[promise] {
				return // functions may await each other
			} else if seen[promise] = true; len(seen) > limits.Frames {
				r.Failf("there are over %d", limits.Frames)
			}
			reaction := r.Field(promise, l.Object.Own)
			if r.Smi(r.Slot(promise, r.Get(l.Object.Own), 1))&statusMask != 0 || IsSmi(reaction) {
				return
			}
			if r.Expect(reaction, l.Async.Reaction, "a promise's reaction"); !IsSmi(r.Field(reaction, l.Reaction.Next)) {
				return
			}
			var found Awaiter
			if found, promise = a.follow(reaction); found != (Awaiter{}) && (r.Err() != nil || !yield(found)) {
				return
			}
		}
	}
}

// promiseOfJob returns the promise that a job is working to settle, or what is none.
func (r awaitReader) promiseOfJob(job addr) addr {
	const executing = -2
	l := r.layout
	// The job has a context here, so this checks the layout too.
	r.Expect(r.Element(r.Field(job, l.Reaction.OnRejected), contextScope), l.Type.Scope, "the scope of a job's context")
	handler := r.Field(job, l.Reaction.OnFulfilled)
	if !resumers[r.nameOf(handler)] {
		return r.Field(job, l.Reaction.Promise)
	}
	if generator := r.captured(handler, generatorSlot); r.state(generator) == executing {
		return r.promiseOf(generator)
	}
	return 0
}

// follow returns what a reaction stands for, if traces show that, and the promise that it will settle.
func (r awaitReader) follow(reaction addr) (found Awaiter, next addr) {
	l := r.layout
	handler, onRejected := r.Field(reaction, l.Reaction.OnFulfilled), r.Field(reaction, l.Reaction.OnRejected)
	switch name := r.nameOf(handler); {
	case resumers[name]:
		generator := r.captured(handler, generatorSlot)
		if r.state(generator) < 0 {
			return Awaiter{}, 0
		}
		found.Function, found.FromArray = r.heap.Function(r.Field(generator, l.Generator.Function)), r.Smi(r.Field(generator, l.Generator.Offset))
		return found, r.promiseOf(generator)
	case name == "PromiseAllResolveElementClosure":
		return r.combinator("Promise.all", handler)
	case name == "PromiseAllSettledResolveElementClosure":
		return r.combinator("Promise.allSettled", handler)
	case r.nameOf(onRejected) == "PromiseAnyRejectElementClosure":
		return r.combinator("Promise.any", onRejected)
	case name == "PromiseCapabilityDefaultResolve":
		return Awaiter{}, r.captured(handler, resolvedPromiseSlot)
	}
	return Awaiter{}, r.unwrap(r.Field(reaction, l.Reaction.Promise))
}

// combinator reads the handler of one element, which has its index in the place of a hash.
func (r awaitReader) combinator(name string, handler addr) (Awaiter, addr) {
	return Awaiter{Combinator: name, Index: r.Smi(r.Field(handler, r.layout.Property.Array)) - 1}, r.unwrap(r.captured(handler, capabilitySlot))
}

func (r awaitReader) unwrap(capability addr) addr {
	if r.heap.Is(capability, r.layout.Async.Capability) {
		return r.Field(capability, r.layout.CapabilityPromise)
	}
	return capability
}

// nameOf returns the name of the builtin that a handler runs, or "".
func (r awaitReader) nameOf(handler addr) string {
	if r.heap.IsFunction(handler) {
		if id := r.Field(r.sharedOf(handler), r.layout.BuiltinID); IsSmi(id) && r.Err() == nil {
			return r.builtinName(r.Smi(id))
		}
	}
	return ""
}

func (r awaitReader) captured(handler addr, slot int) addr {
	return r.Element(r.Field(handler, r.layout.Context.InFunction), slot)
}

// state is negative unless the generator is suspended.
func (r awaitReader) state(generator addr) int {
	if !r.heap.Is(generator, r.layout.Async.Generator) {
		r.Expect(generator, r.layout.Async.Function, "an async function's state")
	}
	return r.Smi(r.Field(generator, r.layout.Generator.State))
}

func (r awaitReader) promiseOf(generator addr) addr {
	waiting := r.Field(generator, r.layout.Generator.Waiting)
	if r.heap.Is(waiting, r.layout.Async.Request) {
		return r.Field(waiting, r.layout.RequestPromise)
	}
	return waiting
}
