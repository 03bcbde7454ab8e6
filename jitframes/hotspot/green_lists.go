package hotspot

// The JVM has no list of virtual threads. The class library keeps each in a
// container: the root, one that is registered, such as an executor, or one on
// the stack of scopes of the thread that owns it.
const (
	containersClass = "jdk/internal/vm/ThreadContainers"
	// rootThreads is static, and only a root that tracks its threads has it.
	rootThreads = "VTHREADS"
)

// A threadSearch collects threads, each once.
type threadSearch struct {
	heap
	seen    map[addr]bool
	threads []addr
}

// virtualThreads returns the VirtualThread objects, and why some may be missing.
func (r *runtime) virtualThreads() (virtual []addr, err error) {
	s := threadSearch{heap: r.heap(), seen: map[addr]bool{0: true}}
	class := s.bootClass(containersClass)
	if class == 0 || s.handle(s.at(class, "Klass::_java_mirror")) == 0 {
		return nil, s.Err()
	}
	root := s.referenceAt(s.static(class, "ROOT_CONTAINER"))
	tracked := root == 0 || s.fieldOffset(s.classOf(root), rootThreads) != 0
	if root != 0 && tracked {
		s.threads = s.members(s.referenceAt(s.static(s.classOf(root), rootThreads)))
	}
	for _, weak := range s.members(s.referenceAt(s.static(class, "CONTAINER_REGISTRY"))) {
		s.addContainer(s.follow(weak, "referent"))
	}
	for _, platform := range r.javaThreads() {
		s.addScopes(s.handle(s.at(platform.addr, "JavaThread::_threadObj")))
	}
	// The list grows as scopes are found.
	for i := 0; i < len(s.threads); i++ {
		if thread := s.threads[i]; s.isVirtual(thread) {
			virtual = append(virtual, thread)
			s.addScopes(thread)
		}
	}
	if !tracked {
		s.Failf("jdk.trackAllThreads is off, so those that no executor started are on no list")
	}
	return virtual, s.Err()
}

// visit reports whether an object is new to the search.
func (s *threadSearch) visit(object addr) bool {
	isNew := !s.seen[object] && s.Err() == nil
	s.seen[object] = true
	return isNew
}

func (s *threadSearch) addScopes(owner addr) {
	for scope := s.follow(owner, "headStackableScopes"); s.visit(scope); scope = s.follow(scope, "previous") {
		s.addContainer(s.optional(scope, "flock"))
	}
}

func (s *threadSearch) addContainer(container addr) {
	for _, set := range []string{"threads", "virtualThreads"} {
		s.threads = append(s.threads, s.members(s.optional(container, set))...)
	}
}

// members returns what is new to the search in a set that a ConcurrentHashMap backs.
func (s *threadSearch) members(set addr) (keys []addr) {
	// While a map grows, some of its buckets are in the next table.
	for _, table := range []string{"table", "nextTable"} {
		buckets, size := s.array(s.follow(set, "map", table))
		for bucket := buckets.start; bucket < buckets.end && s.Err() == nil; bucket += size {
			node := s.referenceAt(bucket)
			if first := s.optional(node, "first"); first != 0 {
				node = first // a bucket that has become a tree still has its list
			}
			for ; s.visit(node); node = s.follow(node, "next") {
				if key := s.follow(node, "key"); s.visit(key) {
					keys = append(keys, key)
				}
			}
		}
	}
	return keys
}
