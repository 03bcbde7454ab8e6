package live

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// scanCost is about what a scan spends on one thread. One is made when the
	// threads that are not followed have used more CPU time than it would take.
	scanCost = 20 * time.Microsecond
	// A thread is no longer followed after so many looks in which it has not run.
	idleLooks = 50
)

// A Census finds the running threads of a process, again and again. It follows
// only those that have run lately, so that sleeping ones cost next to nothing:
// the process's CPU clock shows when another has woken.
type Census struct {
	p *Process
	// only, if not zero, is the one thread to count.
	only     int
	threads  map[int]*counted
	followed []*counted
	// explained is the process's CPU time at the last scan, and what followed threads have used since.
	explained time.Duration
	// Seen counts the threads that have been found so far.
	Seen int
}

type counted struct {
	*Watch
	cpu time.Duration
	// idle counts the looks since it last ran.
	idle int
}

// Census starts one for all threads, or for that with the id only if it is not zero.
func (p *Process) Census(only int) *Census { return &Census{p: p, only: only} }

// Has reports whether the thread was there at the last scan.
func (c *Census) Has(id int) bool { return c.threads[id] != nil }

// UsedSince returns the CPU time that a thread has had since the last call of Running.
func (c *Census) UsedSince(id int) time.Duration { return c.threads[id].CPUTime() - c.threads[id].cpu }

// Running lists the threads that are on a CPU, or wait for one.
func (c *Census) Running() (running []*Watch, err error) {
	if err := c.p.checkIdentity(); err != nil {
		return nil, err
	}
	// Read first, the clock cannot be ahead of the threads' own times.
	total, hasClock := c.p.cpuTime()
	for _, t := range c.followed {
		c.explained += t.update()
	}
	if c.threads == nil || len(c.followed) == 0 && !isAlive(c.p.pid) ||
		c.only == 0 && (!hasClock || total-c.explained > scanCost*time.Duration(len(c.threads))) {
		if err := c.scan(); err != nil {
			return nil, err
		}
	}
	var slept []*counted
	for _, t := range c.followed {
		if t.isRunning() {
			running, t.idle = append(running, t.Watch), 0
		} else if t.idle++; t.idle == 1 {
			slept = append(slept, t)
		}
	}
	for _, t := range slept {
		t.Look() // to learn whether it uses calls that a stop would disturb
	}
	if c.only == 0 {
		c.followed = slices.DeleteFunc(c.followed, func(t *counted) bool { return t.idle > idleLooks })
	} else if len(running) == 0 && (!c.Has(c.only) || !isAlive(c.only)) {
		return nil, fmt.Errorf("process %d has no thread %d", c.p.pid, c.only)
	}
	return running, nil
}

// scan goes over all threads, and follows those that have run since the last scan.
func (c *Census) scan() error {
	if err := c.p.Refresh(); err != nil {
		return err
	}
	before := c.threads
	c.threads, c.followed = map[int]*counted{}, nil
	for _, id := range threadIDs(c.p.pid) {
		if c.only != 0 && id != c.only {
			continue
		}
		t := before[id]
		if t == nil {
			t = &counted{Watch: c.p.Watch(id)}
			c.Seen++
		}
		if t.update(); (before == nil || t.cpu == 0) && c.only == 0 && !t.isRunning() {
			t.idle = idleLooks + 1 // there is no earlier time to compare with
		}
		if c.threads[id] = t; t.idle <= idleLooks {
			c.followed = append(c.followed, t)
		}
	}
	for id, w := range c.p.watches {
		if c.threads[id] == nil {
			w.closeProbe()
			delete(c.p.watches, id)
		}
	}
	c.explained, _ = c.p.cpuTime()
	return nil
}

// update returns the CPU time that the thread has used since the last call.
func (t *counted) update() time.Duration {
	used := max(t.CPUTime()-t.cpu, 0)
	if t.cpu += used; used > 0 {
		t.idle = 0
	}
	return used
}

func (t *counted) isRunning() bool { return procLine(t.path("syscall")) == "running" }

// cpuTime returns what all threads have used, those that have ended too.
func (p *Process) cpuTime() (time.Duration, bool) {
	// The clock's id is made as in clock_getcpuclockid(3).
	const schedulerClock = 2
	var now unix.Timespec
	err := unix.ClockGettime(int32(^p.pid<<3|schedulerClock), &now)
	return time.Duration(now.Nano()), err == nil
}
