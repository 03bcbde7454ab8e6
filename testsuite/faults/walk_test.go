package faults

import (
	"fmt"
	"regexp"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"syscall"
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/testsuite/sampler"
)

// The budgets of one walk.
const (
	maxReads = 5_000_000 // that get past the cache
	maxBytes = 256 << 20
	maxCPU   = 10 * time.Second
)

// A cost is what a walk has used. Time and bytes are the whole process's, so no two walks run at once.
type cost struct {
	cpu   time.Duration
	bytes uint64
	reads int
}

func (c cost) String() string {
	return fmt.Sprintf("%v of CPU, %.1f MiB, %d reads", c.cpu.Round(time.Millisecond), float64(c.bytes)/(1<<20), c.reads)
}

func usedSince(start cost) cost {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	return cost{cpu: time.Duration(usage.Utime.Nano()+usage.Stime.Nano()) - start.cpu, bytes: allocated[0].Value.Uint64() - start.bytes}
}

// An answer is all that a user can get from one stop.
type answer struct {
	report.Report
	// text has everything that was written.
	text strings.Builder
	// insides has the variables and the source of some calls.
	insides map[string]*inside
	// unsupported means that the user is told that a runtime does not work.
	unsupported bool
	cost        cost
	panicked    string
}

// A start says how much a walk finds out anew. Memory is always read anew, but
// what an engine keeps from stop to stop would hide damage, and is slow to make.
type start int

const (
	fromStack start = iota
	fromRuntimes
	fromModules
)

// A walker walks the stops of one program.
type walker struct {
	process damaged
	options engine.Options
	space   *object.Space
	// warm has made a clean walk of the stop.
	warm *engine.Engine
	// runaway is called, on another goroutine, if a walk is far over budget. It must not return.
	runaway func(cost)
}

func (w *walker) moveTo(stop *sampler.Snapshot) {
	w.process.Snapshot = stop
	w.process.begin(damage{}, nil)
	if w.space == nil {
		w.space = object.NewSpace(&w.process)
	}
	w.space.Mem.Invalidate()
	w.space.Refresh()
	w.options.Values = true // strings are more to read, and so more to go wrong
	w.warm = engine.Attach(w.space, w.options)
}

// walk asks an engine for everything.
func (w *walker) walk(h damage, from start, seen *readings) (a *answer) {
	a = new(answer)
	before, done := usedSince(cost{}), make(chan struct{})
	go w.watch(before, done)
	defer func() {
		if failure := recover(); failure != nil {
			a.panicked = fmt.Sprintf("%v\n%s", failure, debug.Stack())
		} else {
			a.panicked = recovered.FindString(a.text.String())
		}
		close(done)
		a.cost = usedSince(before)
		a.cost.reads = w.process.reads
	}()
	w.process.begin(h, seen)
	e := w.warm
	switch e.Invalidate(); from {
	case fromRuntimes:
		e = engine.Attach(w.space, w.options)
	case fromModules:
		e = engine.Open(&w.process, w.options)
		defer e.Close()
	}
	if a.ask(e, w.process.thread()); from != fromStack {
		// This searches for registered code, which costs more than all the rest.
		a.text.WriteString(e.Status())
	}
	return a
}

// recovered finds what engine.Guard makes of a panic.
var recovered = regexp.MustCompile(`internal error: .*`)

func (w *walker) watch(before cost, done chan struct{}) {
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-done:
			return
		case <-tick:
			if used := usedSince(before); used.cpu > maxCPU || used.bytes > 16*maxBytes {
				w.runaway(used)
			}
		}
	}
}

func (a *answer) ask(e *engine.Engine, thread target.Thread) {
	a.Stacks = []report.Stack{e.Capture(thread, report.Selection{})}
	a.Green = e.CaptureGreen(report.Selection{})
	e.NameAll(a.Lists()...)
	a.Warnings, a.unsupported = e.Warnings(a.Lists()...), len(e.Unsupported()) > 0
	_ = report.WriteText(&a.text, &a.Report, report.Options{Headings: true, Fold: true})
	_ = report.WriteJSON(&a.text, &a.Report, report.Options{})

	// Nothing guards the rest, so a panic here has its trace.
	a.insides = lookInside(e, thread)
	const mostExplained = 100
	var pcs []target.Addr
	walk := e.Walker.Start(thread.Regs, true)
	for walk.Trace = new(unwind.Trace); len(pcs) < mostExplained && walk.Next(); {
		e.Explain(walk, report.Values)
		e.NeedsHelp(walk.Frame().LookupPC())
		pcs = append(pcs, walk.Frame().PC)
	}
	e.StackNeedsHelp(unwind.ThreadOf(e.Space.Arch, thread.ID, &thread.Regs), thread.Regs)
	_ = report.WriteText(&a.text, &report.Report{Stacks: []report.Stack{e.Resolve(pcs)}}, report.Options{})
}

// fault says what is wrong with an answer, whatever the damage was.
func (a *answer) fault() error {
	switch {
	case a.panicked != "":
		return fmt.Errorf("panic: %s", a.panicked)
	case a.cost.reads > maxReads, a.cost.bytes > maxBytes:
		return fmt.Errorf("over budget: %v", a.cost)
	}
	return nil
}

func (a *answer) String() string {
	var text strings.Builder
	_ = report.WriteText(&text, &a.Report, report.Options{Headings: true, Fold: true})
	return text.String() + strings.Join(a.Warnings, "\n")
}
