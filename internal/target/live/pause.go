package live

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jitbt/jitbt/internal/target"
	"golang.org/x/sys/unix"
)

const (
	// sleepPatience is how long the others are kept waiting for a thread in
	// uninterruptible sleep, and runPatience for one that may only lack a CPU.
	sleepPatience = 100 * time.Millisecond
	runPatience   = 5 * time.Second
	// sparePatience is how long a gentle pause of all threads waits until it can stop one.
	sparePatience = 50 * time.Millisecond

	firstPoll, slowestPoll = 20 * time.Microsecond, 5 * time.Millisecond
)

// A Pause says which threads to stop.
type Pause struct {
	// Threads holds their ids. Nil means all, also those that start meanwhile.
	Threads []int
	// Gentle leaves out those that a stop could harm; see Watch.CanStop.
	Gentle bool
}

// WhileStopped is During a pause of every thread, whatever it is doing.
func (p *Process) WhileStopped(work func([]target.Thread) error) error {
	return p.During(Pause{}, work)
}

// During stops threads, calls work with them, and lets them go on, even if work
// panics or this program is killed. A thread that was asked to stop and does not
// has a Problem, but may have a pc and an sp; it too runs none of its code during work.
//
// The kernel shows a stop to every thread of the tracer. So if the process is
// a child of this one, a wait for it that is under way meanwhile returns early.
func (p *Process) During(pause Pause, work func([]target.Thread) error) error {
	if err := p.checkIdentity(); err != nil {
		return err
	}
	if pause.Gentle && pause.Threads == nil {
		p.watchAll()
	}
	var threads []target.Thread
	var err error
	if p.series != nil {
		defer p.series.detachAll()
		threads, err = p.stopThreads(p.series, pause)
	} else {
		defer deferJobControl()()
		tracer := startTracer()
		defer tracer.release()
		tracer.do(func() { threads, err = p.stopThreads(tracer, pause) })
	}
	if err != nil {
		return err
	}
	if p.series == nil {
		if err := p.openImage(); err != nil {
			return err
		}
	}
	return work(threads)
}

// watchAll finds out which running threads can be stopped, so that the others need not wait for that in a pause.
func (p *Process) watchAll() {
	tids := threadIDs(p.pid)
	for start := time.Now(); len(tids) > 0 && time.Since(start) < 2*longWatch; Nap(quietTime) {
		tids = slices.DeleteFunc(tids, func(tid int) bool {
			w := p.Watch(tid)
			return !w.Look() || w.asleep || w.canStopNow()
		})
	}
}

// Disturbed says which system calls a pause may have cut short.
func (p *Process) Disturbed() []string { return p.disturbed }

// A phase is how far a thread has come towards a stop.
type phase int

const (
	running phase = iota
	spared
	stuck
	stopped
	exited
)

// stopThreads goes over the threads until two rounds agree that none is
// running. One round is not enough: a thread may start another just before it
// stops or exits.
func (p *Process) stopThreads(t *tracer, pause Pause) ([]target.Thread, error) {
	defer reapDuringExec(p.pid, pause.Threads)()
	start := time.Now()
	var previous map[int]phase
	for poll := firstPoll; ; {
		tids, waited := pause.Threads, time.Since(start)
		if tids == nil {
			tids = threadIDs(p.pid)
		}
		phases, settled := map[int]phase{}, true
		for _, tid := range tids {
			phase, mayStop := p.permit(t, pause, tid, waited)
			if mayStop {
				var err error
				if phase, err = advance(t, tid, waited); err != nil {
					return nil, refusal(tid, err)
				}
			}
			settled = settled && phase != running
			if mayStop || phase == exited {
				phases[tid] = phase
			}
		}
		if settled && (pause.Threads != nil || maps.Equal(phases, previous) || waited > sparePatience && pause.Gentle) || waited > runPatience {
			return p.describe(tids, phases), nil
		}
		previous = phases
		if !settled {
			p.nap(poll)
			poll = min(2*poll, slowestPoll)
		}
	}
}

// permit reports whether a thread may be stopped, and otherwise how it stands.
func (p *Process) permit(t *tracer, pause Pause, tid int, waited time.Duration) (phase, bool) {
	if t.seized[tid] {
		return running, true
	}
	w := p.Watch(tid)
	switch {
	case !w.Look():
		return exited, false
	case !pause.Gentle || w.canStopNow():
		return running, true
	case pause.Threads == nil && !w.asleep && waited < sparePatience:
		return running, false // it will soon have run for long enough, or gone to sleep
	}
	return spared, false
}

// Nap sleeps for a short time, which time.Sleep would round up to a millisecond.
func Nap(d time.Duration) {
	interval := unix.NsecToTimespec(int64(d))
	_ = unix.Nanosleep(&interval, nil)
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

// describe lists the threads that were asked to stop.
func (p *Process) describe(tids []int, phases map[int]phase) (threads []target.Thread) {
	for _, tid := range tids {
		if phase, asked := phases[tid]; !asked || phase == exited {
			continue
		}
		w := p.Watch(tid)
		w.closeProbe()
		regs, err := p.readRegisters(tid)
		if err == nil {
			p.noteHarm(w, &regs)
			threads = append(threads, target.Thread{ID: tid, Name: w.Name(), Regs: regs})
			continue
		}
		w.Look()
		thread := w.Sleeper()
		thread.Problem = "the thread did not stop"
		if phases[tid] == stuck {
			thread.Problem = "the thread is in uninterruptible sleep, and cannot be stopped"
		}
		threads = append(threads, thread)
	}
	return threads
}

// noteHarm looks at the result of the system call, if any, that a thread was stopped in.
// Even a gentle pause may meet one that the thread has entered since the last look.
func (p *Process) noteHarm(w *Watch, regs *target.Registers) {
	if w.isHalted() {
		return
	}
	result, _ := regs.Get(resultRegister)
	if call, ok := parseSleep(procLine(w.path("syscall"))); ok && call.endedEarly(result, w.asleep && w.sleep == call && !w.status.uninterruptible()) {
		p.disturbed = append(p.disturbed, fmt.Sprintf("thread %d was stopped in %s, which returned early", w.ID, call.name()))
	}
}

// reapDuringExec breaks a deadlock, until the function that it returns is
// called. An exec kills the other threads and waits until their tracer has
// reaped them, while holding a lock on which PTRACE_SEIZE blocks.
// traced is nil if any thread may be.
func reapDuringExec(pid int, traced []int) (stop func()) {
	const interval = 20 * time.Millisecond
	done := make(chan struct{})
	timer := time.AfterFunc(interval, func() {
		for {
			tids := traced
			if tids == nil {
				tids = threadIDs(pid)
			}
			for _, tid := range tids {
				// The main thread's exit status is for its parent, which we may be.
				if task, _ := readStatus(tid); task.zombie() && tid != pid {
					_, _ = unix.Wait4(tid, nil, unix.WNOHANG|unix.WALL, nil)
				}
			}
			select {
			case <-done:
				return
			case <-time.After(interval):
			}
		}
	})
	return func() {
		timer.Stop()
		close(done)
	}
}
