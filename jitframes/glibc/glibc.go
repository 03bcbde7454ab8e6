// Package glibc says which of the C library's locks a thread waits for, and who holds it.
//
// A waiting thread is in futex(2), whose first argument lies within the lock. But condition
// variables, semaphores, barriers and the library's own locks wait there too, on words that may
// look the same. So the public function that the thread has called decides what the word is.
// That needs no more than the dynamic symbols. The locks' layouts are part of the ABI.
package glibc

import (
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

type addr = target.Addr

// Locks implements unwind.Locker. It makes no frames, so it is none of a process's runtimes.
type Locks struct {
	space *object.Space
	// functions is nil for a module that is not glibc.
	functions map[*object.Module]*functions
}

// New returns the locks of a process, which need not have glibc.
func New(space *object.Space) *Locks { return &Locks{space, map[*object.Module]*functions{}} }

// Info implements unwind.Runtime.
func (*Locks) Info() unwind.Info { return unwind.Info{Name: "glibc"} }

// Wait implements unwind.Locker.
func (l *Locks) Wait(thread unwind.Thread, frames []unwind.Frame) *unwind.Status {
	futex, ok := unwind.FutexOf(l.space, frames)
	if !ok || futex.Returned {
		return nil
	}
	code := l.functionsOf(l.space.Module(frames[0].PC))
	if code == nil {
		return nil
	}
	r := l.space.Mem.Reader()
	var status *unwind.Status
	switch called := code.called(frames); called {
	case join:
		status = l.joinWait(futex)
	case rwlock:
		status = rwlockWait(r, futex)
	case mutex, condition:
		if isRefused(futex, frames) {
			status = l.refusedWait(code, thread, frames)
		} else if called == mutex || isRelock(r, futex, code.lockWait.has(frames[0].LookupPC())) {
			status = mutexWait(r, futex)
		}
	}
	if status == nil || r.Err() != nil {
		return nil
	}
	status.State, status.Forever = unwind.Blocked, !futex.Timed
	return status
}

func (l *Locks) joinWait(futex unwind.Futex) *unwind.Status {
	threads := l.space.Pthreads()
	joined := threads.Joined(futex.Addr)
	if joined == 0 {
		return nil
	}
	return &unwind.Status{Reason: "pthread_join", Objects: []addr{joined}, Owner: unwind.Owner{Pointer: threads.Pointer(joined)}}
}
