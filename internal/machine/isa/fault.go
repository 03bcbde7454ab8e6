package isa

import (
	"syscall"

	"github.com/jitbt/jitbt/internal/target"
)

// A Fault is what the context that the kernel saves for a signal handler says of an instruction that failed.
// The kernel saves its record of the thread's last fault with every signal, so an old one must be told apart.
type Fault struct {
	// Signal is zero if the context shows no fault. It is SIGSEGV for a page fault, which may have been a SIGBUS.
	Signal syscall.Signal
	// Addr is what the kernel would give as the signal's address, if HasAddr.
	Addr    target.Addr
	HasAddr bool
	// MayBeBus marks a page fault that is not known to be a matter of permission, and IsRead one that is known not to write.
	MayBeBus, IsRead bool
	// Unproven means that the instruction neither shows nor rules out that the record is its own.
	Unproven bool
	// MayBeRetry means that the instruction may have been interrupted as it came round again, after a handler had mended the page.
	MayBeRetry bool
}
