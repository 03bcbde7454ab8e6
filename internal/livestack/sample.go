package livestack

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target/live"
)

const (
	// meanGap lies between two looks. It is longer where a thread would otherwise stand
	// still for more than one part in runsPerPause of its time.
	meanGap      = 10 * time.Millisecond
	runsPerPause = 4
	// seriesLength is how long Ctrl-Z and the progress may have to wait.
	seriesLength = 150 * time.Millisecond
	// maxWarnings bounds those about calls that a stop has disturbed.
	maxWarnings = 16
)

// A Sampler looks at the running threads of one process many times.
//
// It stops a thread only when a Reader would. But a Reader waits for a good moment,
// and that would show where a thread can be stopped, not where it spends its time. So
// a thread that cannot be read almost at once counts as running, with no stack.
type Sampler struct {
	process *live.Process
	options Options
	engine  *engine.Engine
	census  *live.Census
	samples *report.Samples
	threads map[int]*sampled
	modules moduleCheck
	// paused sums the time for which threads were stopped.
	paused time.Duration
}

// A sampled is a thread that has been found running.
type sampled struct {
	*live.Watch
	tally *report.SampledThread
	// sleeps is its count of those at the last look, and ranBefore its Ran when this look began.
	sleeps    int
	ranBefore time.Duration
	named     bool
	// harmed means that a stop has disturbed one of its calls. It gets no second one.
	harmed bool
}

// Sample looks so many times, or until ctx is done or the process ends, and merges
// what it finds into samples, with names. progress is told the number of looks now and then.
func Sample(ctx context.Context, process *live.Process, e *engine.Engine, options Options, looks int, samples *report.Samples, progress func(done int)) error {
	s := &Sampler{
		process: process, options: options, engine: e, samples: samples,
		census: process.Census(options.Thread), threads: map[int]*sampled{}, modules: moduleCheck{process: process, engine: e},
	}
	e.Space.KeepUnloaded = true
	e.Prepare()
	start := time.Now()
	for samples.Looks < looks && ctx.Err() == nil {
		var err error
		process.Series(func() { err = engine.Guard(func() error { return s.series(ctx, looks) }) })
		if err != nil && samples.Looks == 0 {
			return err
		} else if err != nil {
			if process.HasEnded() {
				err = fmt.Errorf("process %d has ended", process.PID())
			}
			samples.Warnings = append(samples.Warnings, fmt.Sprintf("only %d of %d looks were taken: %v", samples.Looks, looks, err))
			break
		}
		progress(samples.Looks)
	}
	samples.Duration, samples.ThreadsSeen = time.Since(start), s.census.Seen
	samples.NoRuntime, samples.RuntimeFiles = !e.HasRuntime(), e.RuntimeFiles()
	e.NameFrames(samples.Frames())
	samples.Warnings = append(samples.Warnings, e.Warnings([]report.Stack{{Frames: samples.Frames()}})...)
	return nil
}

// series takes looks for seriesLength, or until there are so many.
func (s *Sampler) series(ctx context.Context, looks int) error {
	for start := time.Now(); s.samples.Looks < looks && time.Since(start) < seriesLength && !s.process.SeriesMustEnd(); s.samples.Looks++ {
		if s.samples.Looks > 0 {
			s.wait(ctx)
		}
		if ctx.Err() != nil {
			break
		}
		if err := s.look(ctx); err != nil {
			return err
		}
	}
	return nil
}

// wait takes a random time, so that the looks cannot keep step with a periodic program.
func (s *Sampler) wait(ctx context.Context) {
	mean := max(meanGap, runsPerPause*s.paused/time.Duration(s.samples.Looks))
	// Go's timers would fire on whole milliseconds.
	for left := mean/5 + rand.N(2*(mean-mean/5)); left > 0 && ctx.Err() == nil; left -= 2 * meanGap {
		live.Doze(min(left, 2*meanGap))
	}
}

// look takes one sample of each thread that is running.
func (s *Sampler) look(ctx context.Context) error {
	running, err := s.census.Running()
	if err != nil {
		return err
	}
	for id, t := range s.threads {
		if !s.census.Has(id) {
			s.samples.Retire(t.tally)
			delete(s.threads, id)
		}
	}
	pending := make([]*sampled, len(running))
	for i, w := range running {
		if s.threads[w.ID] == nil {
			s.threads[w.ID] = &sampled{Watch: w, tally: s.samples.NewThread(w.ID, w.Name()), sleeps: -1}
		}
		pending[i] = s.threads[w.ID]
	}
	// Whichever comes first is read soonest.
	rand.Shuffle(len(pending), func(i, j int) { pending[i], pending[j] = pending[j], pending[i] })
	defer func() {
		for _, w := range running {
			w.LeaveAlone()
		}
	}()
	return s.readAll(ctx, pending)
}

// noteHarm warns of calls that the last pause has disturbed, and spares its thread from now on.
func (s *Sampler) noteHarm(t *sampled) {
	for _, warning := range s.process.TakeDisturbed() {
		if t.harmed = true; len(s.samples.Warnings) < maxWarnings && !slices.Contains(s.samples.Warnings, warning) {
			s.samples.Warnings = append(s.samples.Warnings, warning)
		}
	}
}
