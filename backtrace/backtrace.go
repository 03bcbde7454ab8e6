// Package backtrace reads the stacks of another process, live or from a core,
// with native and script frames interleaved. It needs neither gdb nor cgo.
//
// What is unknown is left empty and has a Note, and a stack that is cut
// short says why. Names and paths come from the target, so escape them before
// they reach a terminal, as [Report.WriteText] does.
package backtrace

import (
	"fmt"
	"io"
	"slices"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/livestack"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/core"
	"github.com/jitbt/jitbt/internal/target/live"
	"github.com/jitbt/jitbt/jitframes/descriptor"
	"github.com/jitbt/jitbt/jitframes/registered/sidefile"
)

// Options say what to read and where files are. The zero value reads every
// thread, shows no string's contents and uses no network.
type Options struct {
	// Thread, if not zero, is the id of the only OS thread to read.
	Thread int
	// Green also reads the threads that a runtime schedules itself, such as Haskell's.
	Green bool
	// Values shows what strings hold. They may be passwords, so without it an argument
	// reads <string of length N>, and a regular expression's pattern, the data in a
	// script's URL and the arguments of the command line read "...".
	Values bool
	// Locals reads each script call's local variables, and one level of the fields of
	// those and of its arguments. It implies Values.
	Locals bool
	// Interrupt stops a running process's threads together, even those whose
	// system call may then fail or return early.
	Interrupt bool
	// Exe is a core's executable, if it is not where the core says.
	Exe string
	// Sysroot is a folder that holds the target's libraries and debug files
	// under their own paths.
	Sysroot string
	// Search names folders that hold a core's executable, libraries and debug files, at
	// any depth and under any name. They are found by build id.
	Search []string
	// DebugServers are the debuginfod servers to ask for debug files, and for a core's
	// executable and libraries, as the words of DEBUGINFOD_URLS: http, https and file URLs,
	// and "ima:" tags. After "ima:enforcing", a file must be signed by a key in the folders
	// of DEBUGINFOD_IMA_CERT_PATH.
	DebugServers []string
	// Descriptors names files that describe the frames of a JIT.
	Descriptors []string
	// PerfMaps and Jitdumps name files in which a JIT has named its code. Those
	// of a live process are found without this.
	PerfMaps, Jitdumps []string
	// NoGuess ends a stack at generated code that nothing describes.
	NoGuess bool
	// Progress, if set, is told how far a download or an unpacking has come,
	// perhaps from several goroutines at once. total is zero if unknown, and
	// a job's last call has done equal to total.
	Progress func(job string, done, total int64)
}

// load reads the files that the options name.
func (o *Options) load() (engine.Options, error) {
	loaded := engine.Options{
		Debug:     object.DebugOptions{Sysroot: o.Sysroot, Servers: o.DebugServers, Progress: o.Progress},
		SideFiles: sidefile.Files{PerfMaps: o.PerfMaps, Jitdumps: o.Jitdumps},
		NoGuess:   o.NoGuess,
		Values:    o.Values || o.Locals,
		Locals:    o.Locals,
	}
	var err error
	if loaded.Debug.Finder, err = object.NewFinder(o.Search, loaded.Debug); err != nil {
		return loaded, err
	}
	for _, path := range o.Descriptors {
		description, err := descriptor.Load(path)
		if err != nil {
			return loaded, err
		}
		loaded.Descriptors = append(loaded.Descriptors, description)
	}
	return loaded, loaded.SideFiles.Check()
}

// ReadCore reads the stacks in a core file, which may be compressed with zstd,
// xz, lz4 or gzip. The thread that got the fatal signal comes first.
func ReadCore(path string, options Options) (*Report, error) {
	return readCore(func(o core.Options) (*core.Process, error) { return core.Open(path, o) }, options)
}

// ReadCoreFrom is [ReadCore] for a core that comes as a stream, such as standard input.
// Unless that is a regular file, it is copied to a temporary one. Files that would be
// looked for beside the core are looked for in the current folder.
func ReadCoreFrom(stream io.Reader, options Options) (*Report, error) {
	return readCore(func(o core.Options) (*core.Process, error) { return core.Read(stream, o) }, options)
}

func readCore(open func(core.Options) (*core.Process, error), options Options) (*Report, error) {
	r := newReport(&options)
	err := engine.Guard(func() error {
		loaded, err := options.load()
		if err != nil {
			return err
		}
		places := core.Options{Exe: options.Exe, Sysroot: options.Sysroot, Progress: options.Progress}
		if len(options.Search) > 0 || len(options.DebugServers) > 0 {
			places.Find = loaded.Debug.Finder.Executables
		}
		dump, err := open(places)
		if err != nil {
			return err
		}
		defer dump.Close()
		r.report = report.Report{PID: dump.PID(), Command: dump.Command()}
		if signal := dump.Signal(); signal != nil {
			r.report.Signal = new(report.Signal(*signal))
		}

		e := engine.Open(dump, loaded)
		defer e.Close()
		if threads := dump.Threads(); r.report.Signal != nil {
			e.SetFatalSignal(threads[0].ID, *r.report.Signal)
		}
		r.capture(e, dump.Threads(), &options)
		err = r.name(e, &options)
		r.report.Warnings = e.CoreWarnings(dump.Warnings(), r.report.Lists()...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// ReadProcess reads the stacks of a running process other than the caller's.
// A thread that sleeps in a system call is read without a stop, and one that
// runs stands still only while it is walked. So the stacks are not all of one
// moment, unless [Options.Interrupt] is set.
//
// If the process is the caller's child, wait for it only afterwards: a stop
// would end a wait that is under way.
func ReadProcess(pid int, options Options) (*Report, error) {
	r := newReport(&options)
	err := options.withProcess(pid, func(process *live.Process, loaded engine.Options) error {
		r.report.PID = process.PID()

		reader := livestack.Watch(process, livestack.Options{Thread: options.Thread, Green: options.Green, Interrupt: options.Interrupt})
		e := engine.Open(process, loaded)
		defer e.Close()
		if err := reader.Read(e, &r.report); err != nil {
			return err
		}
		r.report.Command = process.Command()
		err := r.name(e, &options)
		r.report.Warnings = slices.Concat(r.report.Warnings, e.Warnings(r.report.Lists()...))
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Complete reports whether no stack is cut short, and no green thread may be missing.
func (r *Report) Complete() bool {
	for stack := range report.Each(r.report.Lists()) {
		if stack.Stop != "" {
			return false
		}
	}
	return r.report.Green == nil || r.report.Green.Stop == ""
}

// withProcess runs work, under engine.Guard, while a process is open.
func (o *Options) withProcess(pid int, work func(*live.Process, engine.Options) error) error {
	return engine.Guard(func() error {
		loaded, err := o.load()
		if err != nil {
			return err
		}
		process, err := live.Open(pid)
		if err != nil {
			return err
		}
		defer process.Close()
		return work(process, loaded)
	})
}

// capture walks the threads that the options ask for.
func (r *Report) capture(e *engine.Engine, threads []target.Thread, options *Options) {
	for _, thread := range threads {
		if options.Thread == 0 || thread.ID == options.Thread {
			r.report.Stacks = append(r.report.Stacks, e.Capture(thread, report.Selection{}))
		}
	}
	if options.Thread != 0 {
		e.NameOwners(&r.report, func() []target.Thread { return threads })
	}
	if options.Green {
		r.report.Green = e.CaptureGreen(report.Selection{})
	}
}

// name finishes the stacks that were captured.
func (r *Report) name(e *engine.Engine, options *Options) error {
	if options.Thread != 0 && len(r.report.Stacks) == 0 {
		return fmt.Errorf("process %d has no thread %d", r.report.PID, options.Thread)
	}
	r.report.NoRuntime, r.report.RuntimeFiles = !e.HasRuntime(), e.RuntimeFiles()
	e.NameAll(r.report.Lists()...)
	r.report.Modules = e.Modules()
	return nil
}
