package hotspot

import "slices"

// maxThreads is the most that Linux allows.
const maxThreads = 1 << 22

// A threadFinder finds the JavaThread that has a key. A live process is read at many stops, and may have
// thousands of threads. So it tries the answer of an earlier stop, and reads all threads only if that fails.
type threadFinder[K comparable] struct {
	// threads has zero for a key that two seem to have. err says why some may be missing.
	threads map[K]addr
	err     error
	// generation is that of the memory from which they were read.
	generation uint64
}

// find fails the reader if a thread that cannot be read may be the one.
func (f *threadFinder[K]) find(h objects, key K, keysOf func(h objects, javaThread addr) []K) (javaThread addr, found bool) {
	r := h.r
	// A thread that cannot be read has no keys.
	read := func(javaThread addr) (keys []K, err error) {
		own := r.objects()
		_ = r.mem.Probe(func() { keys = keysOf(own, javaThread) })
		if own.Err() != nil {
			return nil, own.Err()
		}
		return keys, nil
	}
	if f.threads == nil || f.generation != r.mem.Generation() {
		if earlier := f.threads[key]; r.isJavaThread(earlier) {
			if keys, _ := read(earlier); slices.Contains(keys, key) {
				return earlier, true
			}
		}
		list := r.threadList()
		*f = threadFinder[K]{make(map[K]addr, len(list.threads)), list.err, r.mem.Generation()}
		for _, thread := range list.threads {
			keys, err := read(thread)
			if err != nil {
				f.err = err
			}
			for _, key := range keys {
				if other, taken := f.threads[key]; taken && other != thread {
					f.threads[key] = 0
				} else {
					f.threads[key] = thread
				}
			}
		}
	}
	if javaThread, found = f.threads[key]; !found {
		h.Fail(f.err)
	}
	return javaThread, found
}

// A threadList has the JavaThreads in the order of their addresses.
type threadList struct {
	threads []addr
	err     error
}

func (r *runtime) threadList() threadList {
	return r.list.Get(r.mem, func() (list threadList) {
		in := r.reader()
		at := in.Pointer(0, "ThreadsSMRSupport::_java_thread_list")
		length, slots := in.Int(at, "ThreadsList::_length"), in.Pointer(at, "ThreadsList::_threads")
		for i := int64(0); i < length && in.Err() == nil; i++ {
			// What follows the list ends a damaged count soon.
			if thread := in.Word(slots.Add(i * wordSize)); thread == 0 || thread%wordSize != 0 || i == maxThreads {
				in.Failf("the list of threads at %v is damaged", at)
			} else {
				list.threads = append(list.threads, thread)
			}
		}
		slices.Sort(list.threads)
		list.err = in.Err()
		return list
	})
}

func (r *runtime) isJavaThread(at addr) bool {
	_, found := slices.BinarySearch(r.threadList().threads, at)
	return found
}
