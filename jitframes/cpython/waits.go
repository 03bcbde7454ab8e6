package cpython

import (
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

// lockFrames reaches from the system call to the method of a lock.
const lockFrames = 8

// Wait implements unwind.Locker. A plain Lock has no owner, as any thread may release it, and
// events, conditions and queues are made of those.
func (r *runtime) Wait(thread unwind.Thread, frames []unwind.Frame) *unwind.Status {
	futex, ok := unwind.FutexOf(r.space, frames)
	frames = frames[:min(lockFrames, len(frames))]
	if !ok || !slices.ContainsFunc(frames, func(f unwind.Frame) bool { return r.module.HasCode(f.LookupPC()) }) {
		return nil
	}
	in, self := r.heap.Reader(), r.space.Pthreads().Self(thread.Pointer)
	status := r.gilWait(in, futex, self)
	// A semaphore starts with its futex, and is waited for while that is zero.
	if status == nil && !futex.Returned && futex.Op == unwind.FutexWaitBitset && futex.Value == 0 {
		if status = r.semaphoreWait(in, futex.Addr, frames, self); status != nil {
			status.Forever = !futex.Timed
		}
	}
	if status == nil || in.Err() != nil {
		return nil
	}
	status.State = unwind.Blocked
	return status
}

func (r *runtime) semaphoreWait(in heap.Reader, semaphore addr, frames []unwind.Frame, self addr) *unwind.Status {
	l := &r.layout.Locks
	if frames[0].SP <= semaphore && semaphore < frames[len(frames)-1].SP {
		if !l.Parked.Known() {
			return nil
		}
		return r.parkedWait(in, in.Field(semaphore, l.Parked), self)
	}
	offset, known := l.RLock.Semaphore.Lookup() // a plain lock's too
	if !known {
		return nil
	}
	// A semaphore does not lead back to its lock, but the lock's method keeps that in a register.
	for object := range preservedValues(r.space.Arch, frames) {
		if word, _ := r.mem.ProbeWord(object + addr(offset)); word != semaphore {
			continue
		}
		if r.holds(func(in heap.Reader) bool { return isRLock(in, object) }) {
			return r.rlockWait(in, object, self)
		}
		// Of all locks, hardly any but a thread's own has a weak reference to it.
		if r.holds(func(in heap.Reader) bool {
			return in.Field(object, l.LockWeakRefs) != 0 && in.TypeName(object) == "_thread.lock"
		}) {
			return r.joinWait(r.lifeLocks()[object])
		}
	}
	return nil
}

// holds runs a test on what may be no object at all.
func (r *runtime) holds(test func(heap.Reader) bool) (passed bool) {
	in := r.heap.Reader()
	_ = r.mem.Probe(func() { passed = test(in) })
	return passed && in.Err() == nil
}

// preservedValues yields the addresses that frames have in the registers which calls preserve.
func preservedValues(arch *target.Arch, frames []unwind.Frame) iter.Seq[addr] {
	return func(yield func(addr) bool) {
		const lowest, highest = 1 << 16, 1 << 56
		for reg := range arch.CalleeSaved().All() {
			var last addr
			for i := range frames {
				value, _ := frames[i].Regs.Get(reg)
				if value != last && value%target.WordSize == 0 && lowest <= value && value < highest && !yield(value) {
					return
				}
				last = value
			}
		}
	}
}

// parkedWait is for the locks and events of one byte, whose waiters each sleep on a semaphore of their own.
func (r *runtime) parkedWait(in heap.Reader, on, self addr) *unwind.Status {
	const unsetWithWaiters = 2
	l := &r.layout.Locks
	if offset, known := l.RLock.Mutex.Lookup(); known && on%target.WordSize == 0 {
		if object := on - addr(offset); r.holds(func(in heap.Reader) bool { return isRLock(in, object) }) {
			return r.rlockWait(in, object, self)
		}
	}
	var joined addr
	if handle := on - addr(l.Handle.Exiting.Get(in.Reader)); handle%target.WordSize == 0 && r.holds(func(in heap.Reader) bool {
		joined = in.Field(handle, l.Handle.Ident)
		return in.U8(on) == unsetWithWaiters && r.handleOf(in, r.threadObjects()[joined]) == handle
	}) {
		return r.joinWait(joined)
	}
	return nil
}

func (r *runtime) handleOf(in heap.Reader, thread addr) addr {
	for _, name := range []string{"_os_thread_handle", "_handle"} {
		if object := in.Attribute(thread, name); object != 0 {
			return in.Field(object, r.layout.Locks.Handle.Object)
		}
	}
	return 0
}

func isRLock(in heap.Reader, object addr) bool { return in.Base(object, "_thread.RLock") != 0 }

// rlockWait reads the owner, which is entered after the lock is taken and cleared before it is released.
func (r *runtime) rlockWait(in heap.Reader, lock, self addr) *unwind.Status {
	status := &unwind.Status{Reason: "RLock", Objects: []addr{lock}}
	if owner := in.Field(lock, r.layout.Locks.RLock.Owner); owner != self {
		status.Owner.Pointer = r.space.Pthreads().Pointer(owner)
	}
	return status
}

func (r *runtime) joinWait(joined addr) *unwind.Status {
	if joined == 0 {
		return nil
	}
	return &unwind.Status{Reason: "Thread.join", Objects: []addr{r.threadObjects()[joined]}, Owner: unwind.Owner{Pointer: r.space.Pthreads().Pointer(joined)}}
}

// lifeLocks has the pthread_self of each thread by the lock that is released when it ends.
func (r *runtime) lifeLocks() map[addr]addr {
	return r.lockHolders.Get(r.mem, func() map[addr]addr {
		holders := map[addr]addr{}
		for self, thread := range r.threadObjects() {
			holders[r.heap.Reader().Attribute(thread, "_tstate_lock")] = self
		}
		return holders
	})
}
