package hotspot

import (
	"slices"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

// A thread that has to wait for a monitor first inflates it, and takes away any bias. So there is always
// an ObjectMonitor, whatever the object's header holds. Its owner is given in one of these ways:
//
//   - the JavaThread, or from JDK 24 the thread's id, which may be a virtual thread's;
//   - under stack locking, the place of the lock in the owner's stack, which from JDK 24 has a field of its own;
//   - under lightweight locking, as anonymous. The object is then on the owner's lock stack.

const (
	ownerEnded = "its owner has ended"
	noOwner    = "it has no exclusive owner"
	// maxSearchedThreads bounds the search for an owner among virtual threads, unless they are listed anyway.
	maxSearchedThreads = 10_000
)

// An owner has one field set at most, and none if it is unknown.
type owner struct {
	javaThread addr
	// virtual is the id of a virtual thread.
	virtual int
	// absence says why no thread will release the lock.
	absence string
}

func (h objects) monitorObject(monitor addr) heap.Object {
	return h.ObjectAt(h.Handle(h.At(monitor, "ObjectMonitor::_object")))
}

func (h objects) monitorOwner(monitor addr, object heap.Object) owner {
	word := h.Pointer(monitor, "ObjectMonitor::_owner")
	is := func(name string) bool { return h.Has(name) && word == addr(h.Constant(name)) }
	switch {
	case word == 0, is("ObjectMonitor::DEFLATER_MARKER"):
		return owner{}
	case is("ObjectMonitor::ANONYMOUS_OWNER"):
		if h.Has("ObjectMonitor::_stack_locker") {
			if lock := h.Pointer(monitor, "ObjectMonitor::_stack_locker"); lock != 0 {
				return h.stackOwner(lock)
			}
		}
		return h.lockStackOwner(object.At)
	case h.ownersAreIDs():
		return h.idOwner(int(word))
	case h.r.isJavaThread(word):
		return owner{javaThread: word}
	}
	return h.stackOwner(word)
}

func (h objects) ownersAreIDs() bool { return h.Need("ObjectMonitor::_owner").TypeName == "int64_t" }

func (h objects) stackOwner(lock addr) owner {
	if thread, found := h.r.javaThreads().Find(lock); found {
		return owner{javaThread: thread.Value}
	}
	return owner{}
}

// idOwner takes an id that no platform thread has, or runs under, for a virtual thread's.
func (h objects) idOwner(id int) owner {
	javaThread, found := h.r.byID.find(h, id, func(h objects, thread addr) []int {
		own := h.threadID(h.threadObject(thread))
		if h.Has("JavaThread::_monitor_owner_id") { // which a thread has before it has an object
			return []int{own, int(h.Int(thread, "JavaThread::_monitor_owner_id"))}
		}
		return []int{own, h.threadID(h.currentThread(thread))}
	})
	if found {
		return owner{javaThread: javaThread}
	}
	return owner{virtual: id}
}

func (h objects) lockStackOwner(object addr) owner {
	r := h.r
	if javaThread, found := r.byLockStack.find(h, object, objects.lockStack); found || !h.ownersAreIDs() {
		return owner{javaThread: javaThread}
	}
	threads := *r.listedThreads()
	return owner{virtual: r.frozenLocks.Get(r.mem, threads != nil, func() map[addr]int {
		if threads == nil {
			threads, _ = r.virtualThreads(maxSearchedThreads)
		}
		return r.readFrozenLocks(threads)
	})[object]}
}

// lockStack lists the objects that a platform thread has locked the lightweight way.
func (h objects) lockStack(javaThread addr) (locked []addr) {
	stack := h.At(javaThread, "JavaThread::_lock_stack")
	// The top counts from the thread.
	base, top := h.At(stack, "LockStack::_base[0]"), javaThread.Add(h.Int(stack, "LockStack::_top"))
	if top < base || top > stack+h.SizeOf("LockStack") {
		h.Failf("the lock stack at %v is damaged", stack)
	}
	for at := base; at < top && h.Err() == nil; at += wordSize {
		locked = append(locked, h.ObjectAt(h.Root(h.Word(at))).At)
	}
	return locked
}

// readFrozenLocks gives the ids of unmounted threads by the objects on their lock stacks. Each lies at the start of the newest chunk.
func (r *runtime) readFrozenLocks(threads []heap.Object) map[addr]int {
	h, owners := r.objects(), map[addr]int{}
	for _, thread := range threads {
		h.Reset()
		chunk := h.Follow(thread, "cont", "tail")
		for i := range addr(h.Number(chunk, "lockStackSize", 1)) {
			var object addr
			if slot := chunk.At + chunk.Class.Size + i*wordSize; hasNarrowReferences(h.Reader, chunk) {
				object = h.Narrow(h.U32(slot))
			} else {
				object = h.Root(h.Word(slot))
			}
			object, id := h.ObjectAt(object).At, h.threadID(thread)
			if h.Reference(thread, "carrierThread") == 0 && h.Err() == nil {
				owners[object] = id
			}
		}
	}
	return owners
}

// synchronizerOwner is for the locks of java.util.concurrent.
func (h objects) synchronizerOwner(lock heap.Object, self owner) owner {
	thread := h.Follow(h.as(lock, ownableClass), "exclusiveOwnerThread")
	if thread.At == 0 {
		return owner{absence: noOwner}
	}
	found := h.threadAsOwner(thread)
	// A queued thread takes the lock itself, so it truly waits for itself. Other locks may be handed to a parked thread.
	if found == self && !slices.ContainsFunc(queuedClasses, func(class string) bool { return h.as(lock, class).At != 0 }) {
		return owner{}
	}
	return found
}

var queuedClasses = []string{
	"java.util.concurrent.locks.AbstractQueuedSynchronizer",
	"java.util.concurrent.locks.AbstractQueuedLongSynchronizer",
}

// threadAsOwner finds the thread that a Thread stands for.
func (h objects) threadAsOwner(thread heap.Object) owner {
	virtual := h.as(thread, "java.lang.VirtualThread")
	if virtual.At == 0 {
		return h.platformOwner(thread)
	}
	if h.Number(h.Follow(virtual, "cont"), "done", 1) != 0 {
		return owner{absence: ownerEnded}
	}
	// A thread that is pinned, or in native code, waits as its carrier.
	carrier := h.platformOwner(h.Follow(virtual, "carrierThread")).javaThread
	if carrier != 0 && h.currentThread(carrier).At == virtual.At && h.Int(carrier, "JavaThread::_thread_state") != h.Constant("_thread_in_Java") {
		return owner{javaThread: carrier}
	}
	return owner{virtual: h.threadID(virtual)}
}

func (h objects) platformOwner(thread heap.Object) owner {
	thread = h.as(thread, threadClass)
	switch javaThread := addr(h.Number(thread, "eetop", wordSize)); {
	case thread.At == 0:
	case javaThread == 0:
		return owner{absence: ownerEnded}
	case h.r.isJavaThread(javaThread) && h.threadObject(javaThread).At == thread.At:
		return owner{javaThread: javaThread}
	}
	return owner{}
}
