package hotspot

import (
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

const (
	threadClass = "java.lang.Thread"
	// maxThreadName has room for the requests that servers put there.
	maxThreadName = 1 << 14
)

// ThreadName implements unwind.ThreadNamer. A carrier keeps its own name.
func (r *runtime) ThreadName(thread unwind.Thread) string {
	h, javaThread := r.javaThreadOf(thread)
	if javaThread == 0 {
		return ""
	}
	name := h.Decode(h.Chars(h.Follow(h.threadObject(javaThread), "name")), maxThreadName)
	if h.Err() != nil {
		return ""
	}
	return name
}

// javaThreadOf returns zero for a thread that runs no Java, and while no object can be believed.
func (r *runtime) javaThreadOf(thread unwind.Thread) (h objects, javaThread addr) {
	// Older JDKs lack the constant, and keep a thread's and a monitor's objects in another way.
	if thread.Pointer == 0 || r.start() != nil || !r.tables.Has("JavaThreadStatus::PARKED") {
		return h, 0
	}
	if h = r.objects(); h.Collecting() {
		return h, 0
	}
	// Thread.ID is another in a container. The pointer alone may be that of a thread which has ended while attached.
	self := unwind.Owner{Pointer: thread.Pointer, OwnID: r.space.Pthreads().OwnID(thread.Pointer)}
	javaThread, _ = r.byIdentity.find(h, self, func(h objects, javaThread addr) []unwind.Owner {
		who := h.identity(javaThread)
		return []unwind.Owner{who, {Pointer: who.Pointer}}
	})
	return h, javaThread
}

// identity says which of the kernel's threads a JavaThread is.
func (h objects) identity(javaThread addr) unwind.Owner {
	native := h.Pointer(javaThread, "JavaThread::_osthread")
	return unwind.Owner{
		Pointer: h.r.space.Pthreads().Pointer(h.Pointer(native, "OSThread::_pthread_id")),
		OwnID:   int(h.I32(h.At(native, "OSThread::_thread_id"))),
	}
}

// as views an object as one of a superclass, whose fields a subclass may hide. It gives null for any other object.
func (h objects) as(o heap.Object, class string) heap.Object {
	if o.At != 0 {
		for c := range h.Lineage(o.Class) {
			if c.Name == class {
				return heap.Object{At: o.At, Class: c}
			}
		}
	}
	return heap.Object{}
}

// threadObject returns the Thread of a platform thread.
func (h objects) threadObject(javaThread addr) heap.Object {
	return h.as(h.ObjectAt(h.Handle(h.At(javaThread, "JavaThread::_threadObj"))), threadClass)
}

// currentThread is Thread.currentThread: a carrier gives the virtual thread that it runs.
func (h objects) currentThread(javaThread addr) heap.Object {
	if !h.Has("JavaThread::_vthread") {
		return h.threadObject(javaThread)
	}
	return h.as(h.ObjectAt(h.Handle(h.At(javaThread, "JavaThread::_vthread"))), threadClass)
}
