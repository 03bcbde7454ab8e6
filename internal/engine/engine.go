// Package engine wires the parts together for one process. It is the one place
// that lists the runtimes, and every way into jitbt goes through it.
package engine

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/jitbt/jitbt/internal/listing"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/sourcemap"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/descriptor"
	"github.com/jitbt/jitbt/jitframes/glibc"
	"github.com/jitbt/jitbt/jitframes/registered"
	"github.com/jitbt/jitbt/jitframes/registered/sidefile"
)

// Version is jitbt's own.
const Version = "0.1.0"

// Options hold what the user adds to what is found in a process.
type Options struct {
	Debug       object.DebugOptions
	Descriptors []*descriptor.Descriptor
	SideFiles   sidefile.Files
	NoGuess     bool
	// Values is object.Space.Values.
	Values bool
	// Locals has captured stacks hold each script call's local variables.
	Locals bool
	// OnlyFrames leaves out variables, faults, uncaught exceptions and async callers.
	OnlyFrames bool
}

// An Engine unwinds one process. It is not safe for concurrent use.
type Engine struct {
	Space  *object.Space
	Walker *unwind.Walker

	options Options
	// detected has an entry for each module that has been examined.
	detected   map[*object.Module]*findings
	registries []*registry
	// The walker's runtimes, in order.
	described  []unwind.Runtime
	recognised []unwind.Runtime
	registered *registered.Code
	guesser    unwind.Unwinder
	libc       unwind.Runtime
	sideFiles  *sidefile.Names
	// SourceMaps gives calls their original places.
	SourceMaps sourcemap.Maps

	// records is by LookupPC, and holds while the modules stay the same.
	records map[target.Addr]record
	names   target.Cache[target.Addr, []unwind.Call]
	budget  captureBudget
	// innermost holds the first frames of the thread that is being captured.
	innermost []unwind.Frame
	// death is nil unless a signal has ended the process.
	death *death
}

// Open finds the modules and runtimes of a process.
func Open(process target.Process, options Options) *Engine {
	return Attach(object.NewSpace(process), options)
}

// Attach is Open for modules that are already listed. It shares with earlier
// engines only what those have read from files.
func Attach(space *object.Space, options Options) *Engine {
	space.Debug, space.Values = options.Debug, options.Values
	e := &Engine{
		Space: space, Walker: &unwind.Walker{Space: space}, options: options,
		registered: registered.New(space), libc: glibc.New(space), sideFiles: sidefile.New(space, options.SideFiles),
	}
	e.SourceMaps = sourcemap.Maps{Mem: space.Mem, Files: func() *listing.Path {
		return &listing.Path{Process: target.IdentityOf(space.Process).Dir, Sysroot: options.Debug.Sysroot}
	}}
	e.detect()
	return e
}

// Prepare reads files ahead, so that a live process need not stand still for that.
func (e *Engine) Prepare() {
	for _, module := range e.Space.Modules() {
		module.File()
	}
	for _, preparer := range unwind.WithRole[unwind.Preparer](e.recognised) {
		preparer.Prepare()
	}
	e.sideFiles.Prepare()
}

// Refresh takes note of libraries that have come or gone.
func (e *Engine) Refresh() {
	before := e.Space.Version()
	if e.Space.Refresh(); e.Space.Version() != before {
		e.detect()
	}
}

// SetLocals changes Options.Locals.
func (e *Engine) SetLocals(on bool) { e.options.Locals = on }

// Close releases the files that the engine has mapped.
func (e *Engine) Close() { e.Space.Close() }

// Guard runs work, and turns a panic or a fault in a mapped file into an error.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		failure := recover()
		if fault, ok := failure.(interface{ Addr() uintptr }); ok && fault.Addr() >= target.PageSize {
			err = errors.New("a file shrank or became unreadable while it was being read")
		} else if failure != nil {
			err = fmt.Errorf("internal error: %v", failure)
		}
	}()
	return work()
}
