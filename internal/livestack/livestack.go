// Package livestack reads the stacks of a running process without harming it.
//
// A stop wakes a sleeping thread, and may cut its system call short. So a thread
// that sleeps in a call is read where it is, from the few registers that /proc
// shows, and the reading counts if the thread has not woken meanwhile. Only a
// thread that runs, or whose stack needs more registers, is stopped, and only
// when that does no harm. One that cannot be stopped and keeps waking is read
// from a copy of its stack, and one that is busy in the kernel from a snapshot.
//
// The other threads go on all the while, and may change a runtime's heap and
// tables under a walk. So a stack that rests on those counts once two readings
// agree. If they keep differing, it is read with every thread stopped, as green
// threads are.
package livestack

import (
	"fmt"
	"slices"
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target/live"
)

const (
	// pollInterval lies between two looks at threads that cannot be read yet.
	pollInterval = 50 * time.Microsecond
	// maxListings bounds the tries at a process whose threads all end before they are read.
	maxListings = 100
	// sleepersAtOnce keeps a pause short for any of them that is about to wake.
	sleepersAtOnce = 64
)

// Options say what to read.
type Options struct {
	// Thread, if not zero, is the only OS thread to read.
	Thread int
	Green  bool
	// Interrupt stops the threads together, whatever they are doing.
	Interrupt bool
}

// A Reader reads one process once.
type Reader struct {
	process *live.Process
	options Options
	engine  *engine.Engine
	report  *report.Report
	// threads holds those that are wanted, oldest first.
	threads []*thread
	byID    map[int]*thread
	// moments counts the pauses of all threads. greenMoment is the one that the green threads are of, or zero.
	moments, greenMoment int
}

// Watch takes a first look at the threads. Call it before the engine is opened:
// that takes about as long as a running thread must be watched before a stop.
func Watch(process *live.Process, options Options) *Reader {
	r := &Reader{process: process, options: options, byID: map[int]*thread{}}
	r.list()
	for _, t := range r.threads {
		t.Look()
	}
	return r
}

// list takes note of the wanted threads that are new.
func (r *Reader) list() {
	for _, id := range r.process.Threads() {
		r.want(id)
	}
}

// want returns a thread, or nil if its stack is not wanted.
func (r *Reader) want(id int) *thread {
	if r.byID[id] == nil && (r.options.Thread == 0 || r.options.Thread == id) {
		r.byID[id] = &thread{Watch: r.process.Watch(id)}
		r.threads = append(r.threads, r.byID[id])
	}
	return r.byID[id]
}

// Read adds the stacks, not yet named, and warnings to a report.
func (r *Reader) Read(e *engine.Engine, into *report.Report) error {
	r.engine, r.report = e, into
	e.Space.KeepUnloaded = true
	e.Prepare()
	for range maxListings {
		if r.list(); len(r.threads) == 0 {
			break
		}
		if err := r.readThreads(); err != nil {
			return err
		}
		if r.addStacks(into); len(into.Stacks) > 0 || r.options.Thread != 0 {
			break
		}
	}
	if err := r.settleWaits(into); err != nil {
		return err
	}
	into.Warnings = append(into.Warnings, r.process.Disturbed()...)
	if len(into.Stacks) > 0 {
		return nil
	}
	if err := r.process.Refresh(); err != nil || r.options.Thread != 0 {
		return err
	}
	return fmt.Errorf("every thread of process %d ended before it could be read", r.process.PID())
}

func (r *Reader) addStacks(into *report.Report) {
	for _, t := range r.threads {
		if t.stack != nil {
			into.Stacks = append(into.Stacks, *t.stack)
		}
	}
}

func (r *Reader) readThreads() (err error) {
	switch {
	case r.options.Green && r.engine.HasGreenThreads():
		err = r.readWithGreen()
	case r.options.Interrupt && r.options.Thread == 0:
		err = r.readAllStopped(r.want, nil)
	}
	if r.options.Green && r.report.Green == nil {
		r.report.Green = new(report.Green)
	}
	if err == nil {
		err = r.readPending()
	}
	if err == nil {
		err = r.readOwnersAgain()
	}
	return err
}

// readPending reads the threads that have no stack yet.
func (r *Reader) readPending() (err error) {
	start := time.Now()
	for pending := slices.Clone(r.threads); err == nil; live.Nap(pollInterval) {
		pending = slices.DeleteFunc(pending, func(t *thread) bool { return !t.lookAgain(time.Since(start)) })
		if len(pending) == 0 {
			break
		}
		err = r.round(pending)
	}
	return err
}

// round reads each thread in the gentlest way that it allows just now, if any.
func (r *Reader) round(pending []*thread) error {
	var running, asleep, needRegisters, busy []*thread
	for _, t := range pending {
		switch {
		case t.contested && !t.triedAlone:
			return r.readContested()
		case r.options.Interrupt, t.CanStop() && !t.InCall():
			running = append(running, t)
		// A descriptor may use any register, and do without it in silence.
		case t.CanStop() && (t.wantsStop || r.engine.HasDescriptors()):
			needRegisters = append(needRegisters, t)
		case t.InCall():
			asleep = append(asleep, t)
		case t.Ran() > busyAfter:
			busy = append(busy, t)
		}
	}
	if err := r.readStopped(running); err != nil {
		return err
	}
	for some := range slices.Chunk(needRegisters, sleepersAtOnce) {
		if err := r.readStopped(some); err != nil {
			return err
		}
	}
	if err := r.readSleepers(asleep); err != nil {
		return err
	}
	for _, t := range busy {
		if err := r.readBusy(t); err != nil {
			return err
		}
	}
	return nil
}

// catchUp drops what the engine has read, since the process has run on.
func (r *Reader) catchUp() {
	r.engine.Invalidate()
	r.engine.Refresh()
}
