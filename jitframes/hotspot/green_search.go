package hotspot

import (
	"cmp"
	"slices"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

// The JVM has no list of virtual threads. The class library keeps each in a
// container: the root, one that is registered, such as an executor, or one on
// the stack of scopes of the thread that owns it.
const (
	containersClass = "jdk/internal/vm/ThreadContainers"
	// rootThreads is static, and only a root that tracks its threads has it.
	rootThreads = "VTHREADS"
)

// A threadSearch collects threads.
type threadSearch struct {
	objects
	// seen holds the scopes and sets that have been searched.
	seen map[addr]bool
	// found holds the threads whose scopes are yet to be searched.
	found []addr
	// left is how many more members of sets may be read.
	left int
}

// virtualThreads returns the VirtualThread objects, and why some may be missing. It looks at no more than limit.
func (r *runtime) virtualThreads(limit int) (virtual []heap.Object, err error) {
	s := threadSearch{objects: r.objects(), seen: map[addr]bool{0: true}, left: limit}
	at := s.BootClass(containersClass)
	if at == 0 || s.Handle(s.At(at, "Klass::_java_mirror")) == 0 {
		return nil, s.Err()
	}
	static := func(c *heap.Class, name string) heap.Object { return s.ObjectAt(s.ReferenceAt(s.Static(c, name))) }
	root := static(s.ClassAt(at), "ROOT_CONTAINER")
	tracked := root.At == 0 || s.HasField(root, rootThreads)
	if root.At != 0 && tracked {
		s.found = s.members(static(root.Class, rootThreads))
	}
	for _, weak := range s.members(static(s.ClassAt(at), "CONTAINER_REGISTRY")) {
		s.addContainer(s.Follow(s.ObjectAt(weak), "referent"))
	}
	for _, platform := range r.javaThreads().Entries() {
		s.addScopes(s.ObjectAt(s.Handle(s.At(platform.Value, "JavaThread::_threadObj"))))
	}
	failure := cmp.Or(s.Err(), r.javaThreads().err)
	for s.Reset(); len(s.found) > 0; {
		// In the order of their addresses, threads are read with the fewest misses of a cache.
		slices.Sort(s.found)
		threads := s.found
		s.found, virtual = nil, slices.Grow(virtual, len(threads))
		for _, at := range threads {
			if thread := s.ObjectAt(at); s.isVirtual(thread) {
				virtual = append(virtual, thread)
				s.addScopes(thread)
			}
			failure = cmp.Or(failure, s.Err())
			s.Reset()
		}
	}
	if s.Fail(failure); !tracked {
		s.Failf("jdk.trackAllThreads is off, so those that no executor started are on no list")
	}
	slices.SortFunc(virtual, func(a, b heap.Object) int { return cmp.Compare(a.At, b.At) })
	return slices.Compact(virtual), s.Err()
}

// visit reports whether an object is new to the search.
func (s *threadSearch) visit(o heap.Object) bool {
	if o.At == 0 || s.seen[o.At] || s.Err() != nil {
		return false
	}
	s.seen[o.At] = true
	return true
}

func (s *threadSearch) addScopes(owner heap.Object) {
	for scope := s.Follow(owner, "headStackableScopes"); s.visit(scope); scope = s.Follow(scope, "previous") {
		s.addContainer(s.Optional(scope, "flock"))
	}
}

func (s *threadSearch) addContainer(container heap.Object) {
	for _, set := range []string{"threads", "virtualThreads"} {
		s.found = append(s.found, s.members(s.Optional(container, set))...)
	}
}

// members returns the keys of a set that a ConcurrentHashMap backs.
func (s *threadSearch) members(set heap.Object) (keys []addr) {
	if !s.visit(set) {
		return nil
	}
	for node := range s.ConcurrentNodes(s.Follow(set, "map")) {
		if s.left--; s.left < 0 {
			break
		}
		keys = append(keys, s.Reference(node, "key"))
	}
	return keys
}
