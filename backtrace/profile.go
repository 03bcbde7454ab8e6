package backtrace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/livestack"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target/live"
)

const (
	// MaxLooks is the most that [SampleProcess] takes, which lasts about three hours.
	MaxLooks = limits.Samples
	// SamplingJob is the job of which [Options.Progress] counts looks, and not bytes.
	SamplingJob = "sampling"
)

// A Profile holds the merged stacks of a process's running threads. It keeps no
// file open, and is safe for concurrent use.
type Profile struct {
	samples report.Samples
	detail  report.Detail
}

// SampleProcess looks at a running process so many times, about a hundred times a second,
// and merges the stacks of the threads that it finds running. It takes the same care as
// [ReadProcess]. If ctx is done or the process ends, it returns what it has gathered.
//
// It reads no variables and no green threads, so Options.Locals and Options.Green are errors.
func SampleProcess(ctx context.Context, pid, looks int, options Options) (*Profile, error) {
	switch {
	case looks < 1 || looks > MaxLooks:
		return nil, fmt.Errorf("the number of looks must be from 1 to %d, and is %d", MaxLooks, looks)
	case options.Locals || options.Green:
		return nil, errors.New("samples have no local variables and no green threads")
	}
	p := &Profile{detail: newReport(&options).detail}
	err := options.withProcess(pid, func(process *live.Process, loaded engine.Options) error {
		p.samples.PID, p.samples.Command = process.PID(), process.Command()

		loaded.OnlyFrames = true
		e := engine.Open(process, loaded)
		defer e.Close()
		progress := func(done int) {
			if options.Progress != nil {
				options.Progress(SamplingJob, int64(done), int64(looks))
			}
		}
		err := livestack.Sample(ctx, process, e, livestack.Options{Thread: options.Thread, Interrupt: options.Interrupt}, looks, &p.samples, progress)
		if p.samples.Looks < looks {
			progress(looks)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Looks returns how many were taken.
func (p *Profile) Looks() int { return p.samples.Looks }

// Warnings lists, one sentence each, what may have cost looks, frames or names.
func (p *Profile) Warnings() []string { return slices.Clone(p.samples.Warnings) }

// Stacks yields each different stack, and the number of times that some thread had it. The
// Thread has no ID or Name. One without frames stands for threads that ran and were not read.
func (p *Profile) Stacks() iter.Seq2[Thread, int] {
	return func(yield func(Thread, int) bool) {
		for stack, count := range p.samples.All() {
			if !yield(Thread{Stop: stack.Stop, stack: stack, detail: p.detail}, count) {
				return
			}
		}
	}
}

func (p *Profile) options(format Format) report.Options {
	return (&Report{detail: p.detail}).options(format)
}

// WriteText writes one tree of calls with their shares, without the warnings.
func (p *Profile) WriteText(w io.Writer, format Format) error {
	return report.WriteSamples(w, &p.samples, p.options(format))
}

// WriteCollapsed writes a line "root;...;leaf COUNT" for each stack, as flame-graph tools read them.
func (p *Profile) WriteCollapsed(w io.Writer, format Format) error {
	return report.WriteCollapsed(w, &p.samples, p.options(format))
}

// WriteJSON writes the profile as the document that docs/samples.md describes.
func (p *Profile) WriteJSON(w io.Writer, format Format) error {
	return report.WriteSamplesJSON(w, &p.samples, p.options(format))
}
