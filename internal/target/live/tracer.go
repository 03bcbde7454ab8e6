package live

import (
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A tracer is the one thread of ours from which the kernel takes ptrace requests.
//
// It polls for stops and never waits for them. A wait takes an intercepted
// signal out of the kernel's hands, to be lost if we are then killed; without
// one, the kernel delivers the signal when the tracer ends. A wait could also
// take the exit status of our own child.
type tracer struct {
	tid    int
	jobs   chan func()
	seized map[int]bool
}

func startTracer() *tracer {
	t := &tracer{jobs: make(chan func()), seized: map[int]bool{}}
	t.start()
	return t
}

func (t *tracer) start() {
	ready := make(chan struct{})
	go t.serve(ready)
	<-ready
}

func (t *tracer) serve(ready chan<- struct{}) {
	runtime.LockOSThread()
	if unix.Gettid() == os.Getpid() {
		// Go never ends the main thread. Hold it until another is serving.
		t.start()
		runtime.UnlockOSThread()
		close(ready)
		return
	}
	t.tid = unix.Gettid()
	close(ready)
	for job := range t.jobs {
		job()
	}
	if len(t.seized) == 0 {
		runtime.UnlockOSThread()
	}
}

// do runs job on the tracer's thread. Only release may be called outside a job.
func (t *tracer) do(job func()) {
	done := make(chan struct{})
	t.jobs <- func() {
		job()
		close(done)
	}
	<-done
}

// release lets every thread go, and ends the tracer.
func (t *tracer) release() {
	t.do(t.detachAll)
	close(t.jobs)
	// Only a stopped thread can be detached. The kernel frees the rest when the
	// tracer's thread ends, as it does if its goroutine returns while locked.
	for len(t.seized) > 0 && unix.Tgkill(os.Getpid(), t.tid, 0) == nil {
		time.Sleep(firstPoll)
	}
}

func (t *tracer) detachAll() {
	for tid := range t.seized {
		if t.detach(tid) == nil {
			delete(t.seized, tid)
		}
	}
}

// interrupt seizes a thread unless it is ours already, and asks it to stop.
// Unlike PTRACE_ATTACH, this sends no signal that could outlive us.
func (t *tracer) interrupt(tid int) error {
	if unix.PtraceInterrupt(tid) != nil {
		if err := unix.PtraceSeize(tid); err != nil {
			return err
		}
		// This fails only if the thread has gone, which the next poll shows.
		_ = unix.PtraceInterrupt(tid)
	}
	t.seized[tid] = true
	return nil
}

func (t *tracer) isStopped(tid int) bool {
	_, err := stopCause(tid)
	if err == nil {
		t.seized[tid] = true // an exec changes the id of a seized thread
	}
	return err == nil
}

// detach resumes a thread, with the signal that it was about to take, if any.
// The kernel itself puts a thread back into a job-control stop.
func (t *tracer) detach(tid int) error {
	cause, err := stopCause(tid)
	if err != nil {
		return err
	}
	signal := cause.Signo
	if cause.Code == unix.PTRACE_EVENT_STOP<<8|signal {
		signal = 0
	}
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(tid), 0, uintptr(signal), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// stopCause says why a thread stopped. It fails unless the thread is ours, and stopped.
func stopCause(tid int) (cause unix.Siginfo, err error) {
	err = ptrace(unix.PTRACE_GETSIGINFO, tid, 0, unsafe.Pointer(&cause))
	return cause, err
}

func ptrace(request, tid int, addr uintptr, data unsafe.Pointer) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), addr, uintptr(data), 0, 0); errno != 0 {
		return errno
	}
	return nil
}
