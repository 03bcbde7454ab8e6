package live

import (
	"encoding/binary"
	"unsafe"

	"github.com/jitbt/jitbt/internal/target"
	"golang.org/x/sys/unix"
)

// maxStackCopy is about what can be copied in a short sleep.
const maxStackCopy = 256 << 10

// Sleeper returns the thread with the few registers that are known without a stop.
func (w *Watch) Sleeper() target.Thread {
	thread := target.Thread{ID: w.ID, Name: w.Name()}
	if w.asleep {
		thread.Regs = w.sleep.registers(w.p.arch)
		if pointer, ok := w.p.threadPointer(w.ID); ok {
			thread.Regs.Set(w.p.arch.TLS, pointer)
		}
	}
	return thread
}

// Identities lists the threads with no register but their pointer, which is known even while they run.
func (p *Process) Identities() (threads []target.Thread) {
	for _, id := range p.Threads() {
		thread := target.Thread{ID: id, Name: p.Watch(id).Name()}
		if pointer, ok := p.threadPointer(id); ok {
			thread.Regs.Set(p.arch.TLS, pointer)
		}
		threads = append(threads, thread)
	}
	return threads
}

// threadPointer finds the thread's control block through its list of robust
// futexes, which glibc keeps there. On x86-64 the thread pointer is the start
// of that block, whose first and third words hold their block's address.
func (p *Process) threadPointer(tid int) (target.Addr, bool) {
	const reach, alignment = 1024, 64
	var list, size target.Addr
	_, _, errno := unix.Syscall(unix.SYS_GET_ROBUST_LIST, uintptr(tid), uintptr(unsafe.Pointer(&list)), uintptr(unsafe.Pointer(&size)))
	if errno != 0 || list < reach || p.arch != target.AMD64 {
		return 0, false
	}
	var below [reach]byte
	low := list&^(alignment-1) - reach
	if p.readMemory(below[:], low) != nil {
		return 0, false
	}
	for at := reach - alignment; at >= 0; at -= alignment {
		word := func(i int) target.Addr { return target.Addr(binary.LittleEndian.Uint64(below[at+i*target.WordSize:])) }
		if start := low + target.Addr(at); word(0) == start && word(2) == start {
			return start, true
		}
	}
	return 0, false
}

// CopyStack has reads of a sleeping thread's stack give what it holds now, until
// DropStackCopies. endOf gives the end of the mapping that holds an address. It
// looks at the thread again, and reports whether that slept in a call throughout.
func (w *Watch) CopyStack(endOf func(target.Addr) target.Addr) bool {
	if !w.Look() || !w.InCall() {
		return false
	}
	start, end := w.sleep.sp-w.p.arch.RedZone, endOf(w.sleep.sp)
	if end <= start {
		return false
	}
	stack := make([]byte, min(end-start, maxStackCopy))
	if w.p.readMemory(stack, start) != nil || !w.StillAsleep() {
		return false
	}
	w.p.copies = append(w.p.copies, stackCopy{start, stack})
	return true
}

// DropStackCopies undoes each CopyStack.
func (p *Process) DropStackCopies() { p.copies = nil }

type stackCopy struct {
	start target.Addr
	bytes []byte
}

// overlay puts the copy over the part of data, read at addr, that it covers.
func (c stackCopy) overlay(data []byte, addr target.Addr) {
	if offset := addr - c.start; offset < target.Addr(len(c.bytes)) {
		copy(data, c.bytes[offset:])
	} else if offset := c.start - addr; offset < target.Addr(len(data)) {
		copy(data[offset:], c.bytes)
	}
}
