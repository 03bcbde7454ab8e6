package layout

import "github.com/jitbt/jitbt/internal/layout"

// Locks has what threads wait for. No call on a thread's stack depends on it.
type Locks struct {
	// A GIL lies InRuntime, or else each interpreter has a Pointer to its own or to another's.
	GIL struct{ InRuntime, Pointer, Holder, Locked, Condition, Mutex Field }
	// An RLock has a pointer to its Semaphore, or else a PyMutex within it. Owner is a pthread_self.
	RLock struct{ Semaphore, Mutex, Owner Field }
	// LockWeakRefs is known in the branches where a thread holds a plain lock for as long as it lives.
	LockWeakRefs Field
	// A Handle takes its place later. Object is where its Python object points at it.
	Handle struct{ Object, Ident, Exiting Field }
	// Parked is where the address that a thread is parked on lies, from the semaphore on its stack.
	Parked Field
}

func (l *Layout) addLocks(s sources, known layout.Table) {
	k, t, o := &l.Locks, s.table, s.offsets
	// The published offsets are from the interpreter, for the GIL that lies within it.
	own, _ := o.get("interpreter.gil").Lookup()
	l.Add(&k.GIL.InRuntime, "GIL.in_runtime", s.member("pyruntimestate.ceval.gil"), t.Of(352, 360, none))
	l.Add(&k.GIL.Pointer, "GIL.pointer", s.member("_is.ceval.gil"), o.get("interpreter.ceval_gil"), t.Of(none, none, 384))
	l.Add(&k.GIL.Holder, "GIL.last_holder", s.member("_gil_runtime_state.last_holder"), o.get("interpreter.gil_holder").Plus(-own), t.Of(8))
	l.Add(&k.GIL.Locked, "GIL.locked", s.member("_gil_runtime_state.locked"), k.GIL.Holder.Plus(8))
	l.Add(&k.GIL.Condition, "GIL.cond", s.member("_gil_runtime_state.cond"), k.GIL.Holder.Plus(24))
	l.Add(&k.GIL.Mutex, "GIL.mutex", s.member("_gil_runtime_state.mutex"), k.GIL.Holder.Plus(72))

	header, _ := l.Containers.HeaderSize.Lookup()
	l.Add(&k.RLock.Semaphore, "RLock.lock", known.Of(0, 0, 0, 0, none, none).Plus(header))
	l.Add(&k.RLock.Mutex, "RLock.mutex", known.Of(none, none, none, none, 0, 0).Plus(header))
	l.Add(&k.RLock.Owner, "RLock.owner", known.Of(8).Plus(header))
	l.Add(&k.LockWeakRefs, "Lock.weakrefs", known.Of(8, 8, 8, none, none, none).Plus(header))
	l.Add(&k.Handle.Object, "Handle.object", known.Of(none, none, none, 0, 0, 0).Plus(header))
	l.Add(&k.Handle.Ident, "Handle.ident", known.Of(none, none, none, 32, 32, 32))
	l.Add(&k.Handle.Exiting, "Handle.thread_is_exiting", known.Of(none, none, none, 57, 57, 57))
	l.Add(&k.Parked, "Parked.addr", known.Of(none, none, none, -8, -8, -8))
}
