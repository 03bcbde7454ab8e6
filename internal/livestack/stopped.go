package livestack

import (
	"fmt"
	"runtime"
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

const (
	// Green threads are read again if a thread that was not stopped has run
	// meanwhile, but only so often, and only where a reading is quick.
	maxGreenReadings = 5
	quickReading     = 20 * time.Millisecond
)

// during runs work in a pause of the threads with these ids, or of all if ids is nil.
func (r *Reader) during(ids []int, work func(stopped []target.Thread)) error {
	return r.process.During(live.Pause{Threads: ids, Gentle: !r.options.Interrupt}, func(stopped []target.Thread) error {
		return engine.Guard(func() error {
			work(stopped)
			return nil
		})
	})
}

// readStopped stops some threads, and lets the others run.
func (r *Reader) readStopped(threads []*thread) error {
	if len(threads) == 0 {
		return nil
	}
	ids := make([]int, len(threads))
	for i, t := range threads {
		ids[i] = t.ID
	}
	return r.during(ids, func(stopped []target.Thread) {
		for pass := 0; len(stopped) > 0 && pass < readingsBeforeContest; pass++ {
			if pass == 0 {
				r.catchUp()
			} else {
				// What a stopped thread has on its stack stays mapped, and a long list takes milliseconds.
				r.engine.Invalidate()
				r.engine.Space.KeepMappings()
			}
			unsettled := stopped[:0]
			for _, state := range stopped {
				t, reading := r.byID[state.ID], r.engine.Capture(state, report.Selection{})
				if isNative(reading) {
					t.stack = &reading
				} else {
					t.confirm(reading)
				}
				if r.discardUnused(t, reading); t.stack == nil {
					unsettled = append(unsettled, state)
				}
			}
			stopped = unsettled
		}
		for _, state := range stopped {
			r.byID[state.ID].contested = true
		}
	})
}

// readContested reads the threads whose frames are changed by others.
func (r *Reader) readContested() error {
	for _, t := range r.threads {
		t.triedAlone = t.triedAlone || t.contested
	}
	return r.readAllStopped(func(id int) *thread {
		if t := r.byID[id]; t != nil && t.contested {
			return t
		}
		return nil
	}, nil)
}

// readAllStopped stops every thread that it may, and reads those that pick
// returns. Then it calls also, if that is not nil, with those that were not stopped.
func (r *Reader) readAllStopped(pick func(id int) *thread, also func(spared []*live.Watch)) error {
	return r.during(nil, func(stopped []target.Thread) {
		states := map[int]target.Thread{}
		for _, state := range stopped {
			states[state.ID] = state
		}
		var spared []*live.Watch
		ids := r.process.Threads()
		for _, id := range ids {
			if _, isStopped := states[id]; !isStopped {
				if w := r.process.Watch(id); w.Look() {
					spared = append(spared, w)
				}
			}
		}
		r.moments++
		r.engine.Reload(r.process)
		r.engine.Refresh()
		for _, id := range ids {
			state, isStopped := states[id]
			switch t := pick(id); {
			case t == nil || t.stack != nil:
			case isStopped:
				t.stack, t.moment = new(r.engine.Capture(state, report.Selection{})), r.moments
			case t.InCall():
				reading, slept := r.readSleeper(t)
				if slept {
					t.stack = &reading
				}
				r.discardUnused(t, reading)
			}
		}
		if also != nil {
			also(spared)
		}
	})
}

// readWithGreen reads the green threads, and the OS threads at the same moment.
func (r *Reader) readWithGreen() error {
	r.engine.RehearseGreen()
	runtime.GC() // so that none falls in the pause
	var green *engine.GreenReading
	err := r.readAllStopped(r.want, func(spared []*live.Watch) {
		for readings := 1; ; readings++ {
			start := time.Now()
			green = r.engine.ReadGreen(report.Selection{})
			awake := firstAwake(spared)
			if awake == nil {
				r.greenMoment = r.moments
				return
			}
			if readings == maxGreenReadings || time.Since(start) > quickReading {
				r.report.Warnings = append(r.report.Warnings, fmt.Sprintf(
					"thread %d was not stopped and ran on, so the green threads may not be of one moment; --interrupt stops it", awake.ID))
				return
			}
			r.engine.DiscardGreen(green)
			for _, w := range spared {
				w.Look()
			}
			r.engine.Invalidate()
		}
	})
	if err == nil {
		r.report.Green = green.Report()
	}
	return err
}

// firstAwake returns a thread that has run since the last look at it, or nil.
func firstAwake(threads []*live.Watch) *live.Watch {
	for _, w := range threads {
		if !w.StillAsleep() {
			return w
		}
	}
	return nil
}
