package glibc

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A pthread_rwlock_t, from 2.25, has three futexes.
const (
	// The first is its state, which counts the readers above three flags.
	writePhase, writeLocked, readersWait = 1, 2, 4
	// The others hold less than readersWait. Only writers wait on the last.
	phaseFutex, writersFutex = 8, 12

	rwlockWriter = 24
)

// rwlockWait names an owner only while a writer holds the lock, since readers are just counted.
func rwlockWait(r *target.Reader, futex unwind.Futex) *unwind.Status {
	at := futex.Addr
	if at%target.WordSize != 0 {
		at -= writersFutex
	} else if futex.Value < readersWait {
		at -= phaseFutex
	}
	status := &unwind.Status{Reason: "rwlock", Objects: []addr{at}}
	if r.U32(at)&(writePhase|writeLocked) == writePhase|writeLocked {
		status.Owner.OwnID = int(max(r.I32(at+rwlockWriter), 0))
	}
	return status
}
