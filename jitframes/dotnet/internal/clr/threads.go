package clr

import (
	"cmp"
	"errors"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A threadList has the runtime's record of each thread, by the id that the thread has for itself.
type threadList struct {
	records map[int]addr
	err     error
}

func (p *Process) listThreads() threadList {
	r, records := p.mem.Reader(), map[int]addr{}
	if at := p.variable(r, p.threadStore.Get(r)); at != 0 {
		if store := r.Word(at); store != 0 {
			for link := range r.List(r.Word(p.thread.first.At(r, store)), 0, limits.Threads) {
				record := link - addr(p.thread.link.Get(r))
				records[int(r.Word(p.thread.id.At(r, record)))] = record
			}
		}
	}
	return threadList{records, r.Err()}
}

// recordOf returns zero for a thread that has never run managed code.
func (p *Process) recordOf(r *target.Reader, thread unwind.Thread) (record addr) {
	// Thread.ID is another in a container.
	var id int
	_ = p.mem.Probe(func() { id = p.space.Pthreads().OwnID(thread.Pointer) })
	list := p.threads.Get(p.mem, p.listThreads)
	if id = cmp.Or(id, thread.ID); id != 0 {
		record = list.records[id]
	}
	if record == 0 {
		r.Fail(list.err)
	}
	return record
}

// HijackedReturn returns the return address that the runtime has taken from a slot, in order to catch the thread as it returns.
func (p *Process) HijackedReturn(thread unwind.Thread, slot addr) (addr, error) {
	r := p.mem.Reader()
	record := p.recordOf(r, thread)
	if record == 0 || r.Word(p.thread.hijackedSlot.At(r, record)) != slot {
		r.Fail(errors.New("the runtime has no record of it"))
	}
	return r.Word(p.thread.hijacked.At(r, record)), r.Err()
}

// ThreadName returns a thread's Thread.Name. It is empty while the collector may be moving objects.
func (p *Process) ThreadName(thread unwind.Thread) string {
	// The collector marks an object in the low bits of its type.
	const markBits, stringFlags, flagsMask, longest = 7, 0x8000_0002, 0x800f_ffff, 1 << 14
	r := p.mem.Reader()
	record := p.recordOf(r, thread)
	if record == 0 || r.U32(r.Word(p.heapIsBeingRearranged.At(r, r.Word(p.variable(r, p.collector.Get(r)))))) != 0 {
		return ""
	}
	object := r.Word(r.Word(p.thread.object.At(r, record)))
	if object == 0 {
		return ""
	}
	name := r.Word(p.thread.name.At(r, object))
	if name == 0 || r.U32(r.Word(name)&^markBits)&flagsMask != stringFlags {
		return ""
	}
	length := min(r.U32(p.text.length.At(r, name)), longest)
	return target.UTF16(r.Bytes(p.text.chars.At(r, name), 2*int(length)))
}
