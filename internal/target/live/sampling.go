package live

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// Series runs work, whose pauses then share what each would set up for itself. Job control waits
// meanwhile, so work should be short. It must not panic, and must return soon once SeriesMustEnd.
// Its pauses do not follow an exec: reads then fail until Refresh.
func (p *Process) Series(work func()) {
	defer deferJobControl()()
	p.series = startTracer()
	p.series.do(work)
	p.series.release()
	p.series = nil
}

// SeriesMustEnd reports whether a thread has yet to obey a stop. Only the end of the series takes that back.
func (p *Process) SeriesMustEnd() bool { return len(p.series.seized) > 0 }

// Doze is Nap for a wait that comes a hundred times a second. It does not tell Go's
// scheduler, whose monitor would wake each time and cost more than a sample's walk.
func Doze(d time.Duration) {
	for end := time.Now().Add(d); d > 0; d = time.Until(end) {
		interval := unix.NsecToTimespec(int64(d))
		_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&interval)), 0, 0)
	}
}

func (p *Process) nap(d time.Duration) {
	if p.series != nil {
		Doze(d)
	} else {
		Nap(d)
	}
}

// HasEnded reports whether no thread is left, even if the parent has yet to notice.
func (p *Process) HasEnded() bool {
	return p.checkIdentity() != nil || !slices.ContainsFunc(p.Threads(), isAlive)
}

// Running reports whether the thread is on a CPU, or waits for one.
func (w *Watch) Running() bool { return !w.asleep }

// Sleeps counts the times that the running thread has gone to sleep.
func (w *Watch) Sleeps() int { return w.status.number("voluntary_ctxt_switches") - w.stops }

// DiscountStop keeps a stop of the running thread, which the kernel counts as a sleep, out of Sleeps.
func (w *Watch) DiscountStop() { w.stops++ }

// AwaitStop waits a little until a gentle pause would stop the thread, and reports whether
// it would. It may start a probe, which slows the thread until that pause, or until LeaveAlone.
func (w *Watch) AwaitStop(patience time.Duration) bool {
	for poll := 2 * samplePeriod; !w.canStopNow(); poll *= 4 {
		if w.probe == nil || poll > patience {
			return false
		}
		w.p.nap(poll)
	}
	return true
}

// ExpectStop starts that probe early, where only the thread's time since its last sleep is in doubt.
func (w *Watch) ExpectStop() {
	if w.probe == nil && w.seenInCall && w.fragile == nil {
		if w.probe = openUserModeProbe(w.ID); w.probe != nil {
			w.probe.inUserMode()
		}
	}
}

// CPUTime returns all that the thread has used. For a running thread it lags by up to a tick.
func (w *Watch) CPUTime() time.Duration {
	field, _, _ := strings.Cut(procLine(w.path("schedstat")), " ")
	nanoseconds, _ := strconv.ParseInt(field, 10, 64)
	return time.Duration(nanoseconds)
}

// LeaveAlone says that no stop will follow AwaitStop or ExpectStop.
func (w *Watch) LeaveAlone() { w.closeProbe() }

// TakeDisturbed is Disturbed, for the pauses since the last call.
func (p *Process) TakeDisturbed() (sentences []string) {
	sentences, p.disturbed = p.disturbed, nil
	return sentences
}

// IsCopied reports whether a snapshot holds the byte at addr.
func (p *Process) IsCopied(addr target.Addr) bool {
	for _, stack := range p.copies {
		if addr-stack.start < target.Addr(len(stack.bytes)) {
			return true
		}
	}
	return false
}
