package glibc

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A pthread_mutex_t starts with its futex.
const (
	mutexOwner, mutexKind = 8, 16

	// The kind has a type in its low bits, and these.
	robust, inherits, protects, elided = 16, 32, 64, 256
	// The futex of a robust or priority-inheriting mutex is its owner's id, with flags.
	idMask, hasWaiters = 1<<30 - 1, 1 << 31
	// That of any other is 0, 1, or this if a thread may wait. A priority ceiling lies above it.
	contended, stateMask = 2, 1<<19 - 1
	// inconsistent stands for the owner of a robust mutex whose last one has died.
	inconsistent = 1<<31 - 1
)

func mutexWait(r *target.Reader, futex unwind.Futex) *unwind.Status {
	if futex.Addr%target.WordSize != 0 {
		return nil
	}
	return &unwind.Status{Reason: "mutex", Objects: []addr{futex.Addr}, Owner: unwind.Owner{OwnID: mutexHolder(r, futex.Addr)}}
}

// mutexHolder returns the owner's id, or zero. A thread enters that after it has the futex, and clears it before it lets go.
func mutexHolder(r *target.Reader, at addr) int {
	word, owner, kind := r.U32(at), r.U32(at+mutexOwner), r.U32(at+mutexKind)
	if kind&(robust|inherits) != 0 {
		// The kernel may have passed the futex to a waiter that has yet to wake.
		if owner != word&idMask && owner != inconsistent {
			return 0
		}
		owner = word & idMask
	} else if word&stateMask == 0 || kind&elided != 0 {
		return 0
	}
	if owner > idMask || r.Err() != nil {
		return 0
	}
	return int(owner)
}

// isRelock tells the wait for the mutex, at the end of a wait on a condition variable, from
// those on the variable's own words. inLockWait means that the call is in __lll_lock_wait.
func isRelock(r *target.Reader, futex unwind.Futex, inLockWait bool) bool {
	switch {
	case futex.Timed || futex.Op == unwind.FutexWaitBitset:
		return false
	case futex.Op == unwind.FutexLockPI, inLockWait && futex.Value == contended:
		return true
	}
	// The variable's own values count threads, which are too few to reach these bits.
	kind := r.U32(futex.Addr + mutexKind)
	return kind&robust != 0 && futex.Value&hasWaiters != 0 || kind&protects != 0 && futex.Value > stateMask && futex.Value&stateMask == contended
}
