package hotspot

import (
	"cmp"
	"slices"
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
	heap
	// seen holds the scopes and sets that have been searched.
	seen map[addr]bool
	// found holds the threads whose scopes are yet to be searched.
	found []addr
	nodes int
}

// virtualThreads returns the VirtualThread objects, and why some may be missing.
func (r *runtime) virtualThreads() (virtual []oop, err error) {
	s := threadSearch{heap: r.heap(), seen: map[addr]bool{0: true}}
	at := s.bootClass(containersClass)
	if at == 0 || s.handle(s.at(at, "Klass::_java_mirror")) == 0 {
		return nil, s.Err()
	}
	static := func(c *class, name string) oop { return s.objectAt(s.referenceAt(s.static(c, name))) }
	root := static(s.classAt(at), "ROOT_CONTAINER")
	tracked := root.at == 0 || s.hasField(root, rootThreads)
	if root.at != 0 && tracked {
		s.found = s.members(static(root.class, rootThreads))
	}
	for _, weak := range s.members(static(s.classAt(at), "CONTAINER_REGISTRY")) {
		s.addContainer(s.follow(s.objectAt(weak), "referent"))
	}
	for _, platform := range r.javaThreads().Entries() {
		s.addScopes(s.objectAt(s.handle(s.at(platform.Value, "JavaThread::_threadObj"))))
	}
	failure := cmp.Or(s.Err(), r.javaThreads().err)
	for s.Reset(); len(s.found) > 0; {
		// In the order of their addresses, threads are read with the fewest misses of a cache.
		slices.Sort(s.found)
		threads := s.found
		s.found, virtual = nil, slices.Grow(virtual, len(threads))
		for _, at := range threads {
			if thread := s.objectAt(at); s.isVirtual(thread) {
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
	slices.SortFunc(virtual, func(a, b oop) int { return cmp.Compare(a.at, b.at) })
	return slices.Compact(virtual), s.Err()
}

// visit reports whether an object is new to the search.
func (s *threadSearch) visit(o oop) bool {
	if o.at == 0 || s.seen[o.at] || s.Err() != nil {
		return false
	}
	s.seen[o.at] = true
	return true
}

func (s *threadSearch) addScopes(owner oop) {
	for scope := s.follow(owner, "headStackableScopes"); s.visit(scope); scope = s.follow(scope, "previous") {
		s.addContainer(s.optional(scope, "flock"))
	}
}

func (s *threadSearch) addContainer(container oop) {
	for _, set := range []string{"threads", "virtualThreads"} {
		s.found = append(s.found, s.members(s.optional(container, set))...)
	}
}

// members returns the keys of a set that a ConcurrentHashMap backs, some perhaps twice.
func (s *threadSearch) members(set oop) (keys []addr) {
	if !s.visit(set) {
		return nil
	}
	// While a map grows, some of its buckets are in the next table.
	for _, table := range []string{"table", "nextTable"} {
		buckets, size := s.array(s.follow(set, "map", table))
		for bucket := buckets.Start; bucket < buckets.End && s.Err() == nil; bucket += size {
			node := s.objectAt(s.referenceAt(bucket))
			if first := s.optional(node, "first"); first.at != 0 {
				node = first // a bucket that has become a tree still has its list
			}
			keys = s.appendKeys(keys, node)
		}
	}
	return keys
}

// appendKeys follows the list of one bucket.
func (s *threadSearch) appendKeys(keys []addr, node oop) []addr {
	// A list that comes round meets the node that was noted at the last power of two.
	for n, noted := 1, addr(0); node.at != 0; n, node = n+1, s.follow(node, "next") {
		if s.nodes++; node.at == noted || s.nodes > maxListLength {
			s.Failf("the list at %v does not end", node.at)
		}
		if n&(n-1) == 0 {
			noted = node.at
		}
		if key := s.reference(node, "key"); key != 0 {
			keys = append(keys, key)
		}
	}
	return keys
}
