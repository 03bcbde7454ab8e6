package hotspot

type javaThread struct {
	addr  addr
	stack span
}

// javaThreads lists the JVM's platform threads, as far as they can be read.
func (r *runtime) javaThreads() []javaThread {
	return r.threads.Get(r.mem, func() (threads []javaThread) {
		in := r.reader()
		list := in.pointer(0, "ThreadsSMRSupport::_java_thread_list")
		for i := range min(in.int(list, "ThreadsList::_length"), maxListLength) {
			thread := in.Word(in.pointer(list, "ThreadsList::_threads").Add(i * wordSize))
			base := in.pointer(thread, "JavaThread::_stack_base")
			stack := span{base.Add(-in.int(thread, "JavaThread::_stack_size")), base}
			if in.Err() != nil {
				break
			}
			threads = append(threads, javaThread{thread, stack})
		}
		return threads
	})
}
