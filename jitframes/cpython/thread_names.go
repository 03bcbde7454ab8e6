package cpython

import (
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

const maxThreadName = 1024

// interpreters lists the main one first.
func (r *runtime) interpreters(in heap.Reader) []addr {
	all := slices.Collect(r.eachInterpreter(in))
	slices.Reverse(all)
	return all
}

// threadObjects has each threading.Thread by its pthread_self. It is empty until that module is imported.
func (r *runtime) threadObjects() map[addr]addr {
	return r.objects.Get(r.mem, func() map[addr]addr {
		in, objects := r.heap.Reader(), map[addr]addr{}
		for _, interpreter := range r.interpreters(in) {
			module := in.Module(interpreter, "threading")
			if module == 0 || in.Base(module, "module") == 0 {
				continue
			}
			if active := in.Attribute(module, "_active"); active != 0 {
				for self, object := range in.ByNumber(active) {
					if objects[self] == 0 {
						objects[self] = object
					}
				}
			}
		}
		if in.Err() != nil {
			return nil
		}
		return objects
	})
}

// ThreadName implements unwind.ThreadNamer.
func (r *runtime) ThreadName(thread unwind.Thread) string {
	// The object of a thread that Python did not start may outlive it, and another may have its id.
	self := r.space.Pthreads().Self(thread.Pointer)
	if self == 0 || r.threadStates().byMaker[self] == nil || r.threadObjects()[self] == 0 {
		return ""
	}
	in := r.heap.Reader()
	name, length := in.String(in.Attribute(r.threadObjects()[self], "_name"), maxThreadName)
	if in.Err() != nil {
		return ""
	} else if length > maxThreadName {
		return name + "..."
	}
	return name
}
