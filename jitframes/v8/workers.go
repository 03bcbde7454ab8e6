package v8

import (
	"strconv"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// node starts a worker's thread with its node::worker::Worker as the argument. That publishes no layout.
// But it has the thread's pthread_t, and later, side by side: the threadId, an address
// in the thread's stack, and from 18.16 the name.
const (
	workerVTable = "_ZTVN4node6worker6WorkerE"
	// maxWorker is more than its size.
	maxWorker, maxWorkerName = 1024, 1024
)

// workerClass returns the word with which a Worker starts, or zero if this is not node.
func workerClass(module *object.Module) addr {
	if vtable, found := module.Lookup(workerVTable); found {
		return vtable.Addr + 2*wordSize
	}
	return 0
}

// ThreadName implements unwind.ThreadNamer. A worker that has no name goes by its threadId.
func (r *runtime) ThreadName(thread unwind.Thread) string {
	if r.workerClass == 0 {
		return ""
	}
	threads, in := r.space.Pthreads(), r.mem.Reader()
	self, worker := threads.Self(thread.Pointer), threads.Argument(thread.Pointer)
	if worker == 0 || in.Word(worker) != r.workerClass {
		return ""
	}
	at := worker
	for at < worker+maxWorker && in.Word(at) != self {
		at += wordSize
	}
	stack, found := r.space.Mapping(self)
	if !found {
		return ""
	}
	for at += wordSize; at < worker+maxWorker && in.Err() == nil; at += wordSize {
		const maxID = 1 << 32
		if id, limit := in.U64(at-wordSize), in.Word(at); stack.Start <= limit && limit < self && id > 0 && id < maxID {
			if name := stdString(r.mem.Reader(), at+wordSize); name != "" {
				return name
			}
			return "worker " + strconv.FormatUint(id, 10)
		}
	}
	return ""
}

// stdString reads a string of libstdc++, or returns nothing if none is there.
func stdString(in *target.Reader, at addr) string {
	const inlineSize = 15
	data, length, capacity := in.Word(at), in.Word(at+wordSize), in.Word(at+2*wordSize)
	if data == at+2*wordSize {
		capacity = inlineSize
	}
	if length > capacity || data < target.PageSize || in.U8(data+length) != 0 {
		return ""
	}
	text := string(in.Bytes(data, int(min(length, maxWorkerName))))
	if in.Err() == nil && length > maxWorkerName {
		text += "..."
	}
	return text
}
