package live

import (
	"maps"
	"time"

	"github.com/jitbt/jitbt/internal/target"
	"golang.org/x/sys/unix"
)

const (
	// sleepPatience is how long the others are kept waiting for a thread in
	// uninterruptible sleep, and runPatience for one that may only lack a CPU.
	sleepPatience = 100 * time.Millisecond
	runPatience   = 5 * time.Second

	firstPoll, slowestPoll = 20 * time.Microsecond, 5 * time.Millisecond
)

// WhileStopped stops every thread, calls work, and lets the process go on, even
// if work panics or this program is killed. The main thread is first, unless it
// has exited. A thread that does not stop has a Problem, but may have a pc and
// an sp; it too runs none of its code during work.
//
// The kernel shows a stop to every thread of the tracer. So if the process is
// a child of this one, a wait for it that is under way meanwhile returns early.
func (p *Process) WhileStopped(work func([]target.Thread) error) error {
	if err := p.checkIdentity(); err != nil {
		return err
	}
	tracer := startTracer()
	defer tracer.release()

	var threads []target.Thread
	var err error
	tracer.do(func() { threads, err = p.stopThreads(tracer) })
	if err != nil {
		return err
	}
	if err := p.openImage(); err != nil {
		return err
	}
	return work(threads)
}

// A phase is how far a thread has come towards a stop.
type phase int

const (
	running phase = iota
	stuck
	stopped
	exited
)

// stopThreads goes over the threads until two rounds agree that none is
// running. One round is not enough: a thread may start another just before it
// stops or exits.
func (p *Process) stopThreads(t *tracer) ([]target.Thread, error) {
	defer reapDuringExec(p.pid)()
	start := time.Now()
	var previous map[int]phase
	for poll := firstPoll; ; {
		tids, waited := threadIDs(p.pid), time.Since(start)
		phases, settled := map[int]phase{}, true
		for _, tid := range tids {
			phase, err := advance(t, tid, waited)
			if err != nil {
				return nil, refusal(tid, err)
			}
			phases[tid] = phase
			settled = settled && phase != running
		}
		if settled && maps.Equal(phases, previous) || waited > runPatience {
			return p.describe(tids, phases)
		}
		previous = phases
		if !settled {
			// time.Sleep would round this up to a millisecond.
			interval := unix.NsecToTimespec(int64(poll))
			_ = unix.Nanosleep(&interval, nil)
			poll = min(2*poll, slowestPoll)
		}
	}
}

// advance asks a thread to stop unless it has, and says how far it has come.
func advance(t *tracer, tid int, waited time.Duration) (phase, error) {
	if t.isStopped(tid) {
		return stopped, nil
	}
	// An exec passes an id from a dead thread to a live one, so believe only
	// a refusal that lasts.
	const attempts = 100
	var err error
	for range attempts {
		known := t.seized[tid]
		if err = t.interrupt(tid); err == nil && !known {
			return running, nil
		}
		task, _ := readStatus(tid)
		switch {
		case !task.alive():
			return exited, nil
		case err == nil && task.uninterruptible() && waited > sleepPatience:
			return stuck, nil
		case err == nil:
			return running, nil
		}
	}
	return running, err
}

func (p *Process) describe(tids []int, phases map[int]phase) ([]target.Thread, error) {
	var threads []target.Thread
	for _, tid := range tids {
		if phases[tid] == exited {
			continue
		}
		thread := target.Thread{ID: tid, Name: threadName(tid)}
		var err error
		if thread.Regs, err = p.readRegisters(tid); err != nil {
			thread.Regs = sleepingRegisters(p.arch, tid)
			thread.Problem = "the thread did not stop"
			if phases[tid] == stuck {
				thread.Problem = "the thread is in uninterruptible sleep, and cannot be stopped"
			}
		}
		threads = append(threads, thread)
	}
	if len(threads) == 0 {
		return nil, refusal(p.pid, unix.ESRCH)
	}
	return threads, nil
}

// reapDuringExec breaks a deadlock, until the function that it returns is
// called. An exec kills the other threads and waits until their tracer has
// reaped them, while holding a lock on which PTRACE_SEIZE blocks.
func reapDuringExec(pid int) (stop func()) {
	const interval = 20 * time.Millisecond
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(interval):
			}
			for _, tid := range threadIDs(pid) {
				// The main thread's exit status is for its parent, which we may be.
				if task, _ := readStatus(tid); task.zombie() && tid != pid {
					_, _ = unix.Wait4(tid, nil, unix.WNOHANG|unix.WALL, nil)
				}
			}
		}
	}()
	return func() { close(done) }
}
