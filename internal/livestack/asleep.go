package livestack

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

// readSleepers reads threads that the last look found in a system call, and stops none.
func (r *Reader) readSleepers(threads []*thread) error {
	if len(threads) == 0 {
		return nil
	}
	if err := r.process.Refresh(); err != nil {
		return err
	}
	defer r.process.DropStackCopies()
	threads = slices.DeleteFunc(threads, func(t *thread) bool { return t.woke && !r.copyStack(t) })
	if len(threads) == 0 {
		return nil
	}
	r.catchUp()
	for _, t := range threads {
		copied := t.woke
		reading, slept := r.readSleeper(t)
		switch {
		case !slept && !copied:
			t.woke, t.wantsStop = true, true
		case t.CanStop() && (!isWhole(reading) || !slept && reading.Async != nil):
			t.wantsStop = true
		case slept && isNative(reading):
			t.stack = &reading
		default:
			if !slept {
				doubtAsync(&reading)
			}
			t.confirm(reading)
			t.contested = slept && len(t.readings) >= readingsBeforeContest
		}
		r.discardUnused(t, reading)
	}
	return nil
}

// copyStack catches the stack of a thread that sleeps only briefly, and reports whether it has.
func (r *Reader) copyStack(t *thread) bool {
	return t.CopyStack(func(sp target.Addr) target.Addr {
		mapping, _ := r.engine.Space.Mapping(sp)
		return mapping.End
	})
}

// readSleeper also reports whether the thread has slept ever since the last look.
func (r *Reader) readSleeper(t *thread) (reading report.Stack, slept bool) {
	reading = r.engine.Capture(t.Sleeper(), report.Selection{})
	if reading.Stop != "" && !t.CanStop() {
		reading.Stop += fmt.Sprintf("; the thread was not stopped, since that could cut its %s short (--interrupt stops it)", t.FragileCall())
	}
	// A thread that has woken may have had the lock since.
	if slept = t.StillAsleep(); !slept {
		reading.Status = withoutOwner(reading.Status)
	}
	return reading, slept
}

// discardUnused keeps a reading that did not count from using up the limit on frames.
func (r *Reader) discardUnused(t *thread, reading report.Stack) {
	if t.stack == nil {
		r.engine.Discard(reading)
	}
}
