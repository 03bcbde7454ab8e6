package live

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jitbt/jitbt/internal/target"
)

// /proc does not say whether a running thread is in a system call. It may
// be in the middle of a large write, between two waits for its reader. So it
// counts as running its own code once it has been charged for user time, and
// has gone for a while without a sleep.
//
// It may still enter such a call in the microseconds before a stop reaches it.
// So a thread that sleeps often is first watched for long enough to see in what,
// and one that uses such calls is stopped only if it has run on without them.
const (
	quietTime = 200 * time.Microsecond
	// A thread is watched for some times its mean run between sleeps, within these bounds.
	shortWatch, longWatch = 20 * time.Millisecond, 100 * time.Millisecond
	runsWatched           = 4
	// tick is the unit of the times in "stat", USER_HZ.
	tick = 10 * time.Millisecond
	// largeTransfer is a mean size of reads and writes at which a stop may well meet one.
	largeTransfer = 256 << 10
)

// A Watch follows one thread through /proc, which does not disturb it. Its
// methods speak of the last Look.
type Watch struct {
	ID int

	p      *Process
	status status
	asleep bool
	sleep  sleep
	// fragile is the last sleep seen that a stop would have disturbed, and inFragile says that it is this one.
	fragile   *sleep
	inFragile bool
	// seenInCall says that some look has found it asleep in a call.
	seenInCall bool
	// since is when the looks began that would have found it so.
	since time.Time
	// first is from the first look that found the thread running, and woke from the first since it last slept.
	first, woke, now *usage
	// probe is open from when a stop of the running thread is due until that stop.
	probe *userModeProbe
	// stops counts those of ours that are no sleeps of its own.
	stops int
}

// A usage holds a thread's counters.
type usage struct {
	// cpu is finer than user and system, which are sampled.
	cpu, user, system time.Duration
	sleeps            int
	// clock is the probe's, if one is open. Unlike cpu it does not wait for the scheduler's tick.
	clock time.Duration
	// transfers counts reads and writes, and bytes what they have moved.
	transfers, bytes int
}

// Watch returns the one watch on a thread.
func (p *Process) Watch(tid int) *Watch {
	if p.watches[tid] == nil {
		p.watches[tid] = &Watch{ID: tid, p: p}
	}
	return p.watches[tid]
}

// path names a file of the thread. In /proc/TID some counters would be the whole process's.
func (w *Watch) path(name string) string {
	return procPath(w.p.pid, "task/"+strconv.Itoa(w.ID)+"/"+name)
}

// Look finds out what the thread is doing, and reports whether it is still there.
func (w *Watch) Look() bool {
	// A stop may follow at once, so what is slow to read comes first.
	var now *usage
	if w.status != "" && !w.asleep {
		now = w.readUsage()
	}
	w.status, _ = readFields(w.path("status"))
	w.sleep, w.asleep = parseSleep(procLine(w.path("syscall")))
	if w.inFragile = w.asleep && !w.isHalted() && !w.sleep.survivesStop(w.ID); w.inFragile {
		w.fragile = new(w.sleep)
	}
	if w.seenInCall = w.seenInCall || w.InCall(); w.asleep {
		w.woke, w.now = nil, nil
	} else {
		w.noteRunning(now)
	}
	return w.status.alive()
}

func (w *Watch) noteRunning(now *usage) {
	if now == nil {
		now = w.readUsage()
	}
	now.sleeps, w.now = w.Sleeps(), now
	if w.first == nil {
		w.first, w.since = now, time.Now()
	} else if w.woke == w.first && now.sleeps != w.first.sleeps {
		w.since = time.Now()
	}
	if w.woke == nil || w.woke.sleeps != now.sleeps {
		w.woke = now
	}
}

func (w *Watch) readUsage() *usage {
	u := new(usage)
	// The name, in brackets, may hold anything. After it come the state, ten more fields, and the times.
	const userField = 11
	stat := procLine(w.path("stat"))
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > userField+1 {
		_, _ = fmt.Sscan(fields[userField]+" "+fields[userField+1], &u.user, &u.system)
	}
	u.user, u.system = u.user*tick, u.system*tick
	if _, _ = fmt.Sscan(procLine(w.path("schedstat")), &u.cpu); u.cpu == 0 {
		u.cpu = u.user + u.system // the kernel was built without it
	}
	if w.probe != nil {
		u.clock, _ = w.probe.elapsed()
	}
	io, _ := readFields(w.path("io"))
	u.transfers, u.bytes = io.number("syscr")+io.number("syscw"), io.number("rchar")+io.number("wchar")
	return u
}

// Name returns the kernel's name for the thread.
func (w *Watch) Name() string { return procLine(w.path("comm")) }

// isHalted reports whether job control or a tracer has stopped the thread already.
func (w *Watch) isHalted() bool {
	return strings.HasPrefix(strings.ToUpper(w.status.get("State")), "T")
}

// InCall reports whether the thread sleeps in a system call, where Sleeper can read it.
func (w *Watch) InCall() bool { return w.asleep && w.sleep.call != noCall && !w.isHalted() }

// CanStop reports whether a stop would do the thread no harm.
func (w *Watch) CanStop() bool {
	if w.asleep {
		return !w.inFragile
	}
	quiet, meanRun := quietTime, w.now.cpu/time.Duration(w.now.sleeps+1)
	switch {
	case w.fragile != nil && w.Ran() < longWatch,
		!w.seenInCall && meanRun < longWatch && time.Since(w.since) < min(max(runsWatched*meanRun, shortWatch), longWatch):
		return false
	case w.fragile != nil:
		quiet = shortWatch
	}
	user, system := w.now.user-w.first.user, w.now.system-w.first.system
	// Some large transfers never sleep, and yet end at a stop, as a read of /dev/urandom does.
	inBulk := system >= user && w.now.bytes-w.first.bytes > target.PageSize*(w.now.transfers-w.first.transfers)
	return user > 0 && !inBulk && max(w.now.cpu-w.woke.cpu, w.now.clock-w.woke.clock) >= quiet
}

// canStopNow is the last check before a stop. Counters show only what a thread has
// been doing, and it may since have begun a long transfer that never sleeps.
func (w *Watch) canStopNow() bool {
	if may := w.CanStop(); !may || w.asleep {
		return may
	}
	if w.probe == nil {
		w.probe = openUserModeProbe(w.ID)
	}
	if w.probe == nil {
		return !w.now.livesOnTransfers()
	}
	return w.probe.inUserMode()
}

// livesOnTransfers reports whether large transfers may have taken a good part of the thread's life.
func (u *usage) livesOnTransfers() bool {
	const part = 20
	return part*u.system > u.user && u.bytes > largeTransfer*max(u.transfers, 1)
}

func (w *Watch) closeProbe() {
	if w.probe != nil {
		w.probe.close()
		w.probe = nil
	}
}

// Ran returns the CPU time that the thread has had while it was watched.
func (w *Watch) Ran() time.Duration {
	if w.now == nil {
		return 0
	}
	return w.now.cpu - w.first.cpu
}

// FragileCall names the last system call in which the thread was seen, and
// which a stop could cut short. It is empty if there was none.
func (w *Watch) FragileCall() string {
	if w.fragile == nil {
		return ""
	}
	return w.fragile.name()
}

// StillAsleep reports whether the thread has not woken since the last Look.
func (w *Watch) StillAsleep() bool {
	// In this order, a thread that has woken either is running or has counted another sleep.
	_, asleep := parseSleep(procLine(w.path("syscall")))
	now, _ := readFields(w.path("status"))
	return w.asleep && asleep && now.alive() && now.switches() == w.status.switches()
}

func (s status) switches() int {
	return s.number("voluntary_ctxt_switches") + s.number("nonvoluntary_ctxt_switches")
}
