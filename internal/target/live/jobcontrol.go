package live

import (
	"os"
	"os/signal"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A tracer that is suspended keeps its threads stopped. So the signals of job
// control, such as Ctrl-Z's, wait until no pause is under way.
var jobControl struct {
	sync.Mutex
	pauses int
	held   []os.Signal
	caught chan os.Signal
}

// deferJobControl holds those signals back until the function that it returns is called.
func deferJobControl() (release func()) {
	j := &jobControl
	j.Lock()
	defer j.Unlock()
	if j.pauses++; j.pauses == 1 {
		j.held, j.caught = nil, make(chan os.Signal, 1)
		for _, sig := range []unix.Signal{unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU} {
			// A program that handles or ignores one is not suspended by it.
			if swapAction(sig, nil).handler == 0 {
				j.held = append(j.held, sig)
				signal.Notify(j.caught, sig)
			}
		}
	}
	return releaseJobControl
}

func releaseJobControl() {
	j := &jobControl
	j.Lock()
	defer j.Unlock()
	if j.pauses--; j.pauses > 0 {
		return
	}
	signal.Stop(j.caught)
	for _, sig := range j.held {
		// Go's handler would stay, and swallow the signal. Only Ignore makes Go give it up.
		signal.Ignore(sig)
		swapAction(sig.(unix.Signal), new(action))
	}
	select {
	case sig := <-j.caught:
		// Sent to this thread, it takes effect before the call returns.
		_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig.(unix.Signal))
	default:
	}
}

// An action is the kernel's struct sigaction. The zero value is the default action.
type action struct{ handler, flags, restorer, mask uint64 }

// swapAction returns a signal's action, and replaces it unless next is nil.
func swapAction(sig unix.Signal, next *action) action {
	var old action
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(old.mask), 0, 0)
	return old
}
