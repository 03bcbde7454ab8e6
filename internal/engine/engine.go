// Package engine wires the parts together for one process. It is the one place
// that lists the runtimes, and every way into jitbt goes through it.
package engine

import (
	"fmt"
	"runtime/debug"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey"
)

// Version is jitbt's own.
const Version = "0.1.0"

// detectors recognise a runtime in a module, or return nil.
var detectors = []func(*object.Space, *object.Module) unwind.Runtime{
	spidermonkey.Detect,
}

// An Engine unwinds one process. It is not safe for concurrent use.
type Engine struct {
	Space  *object.Space
	Walker *unwind.Walker

	// detected has an entry for each module that has been examined.
	detected map[*object.Module][]unwind.Runtime
	// nativeFrames is by LookupPC, and holds while the modules stay the same.
	nativeFrames map[target.Addr]*report.Frame
	names        target.Cache[target.Addr, []unwind.Call]
}

// Open finds the modules and runtimes of a process.
func Open(process target.Process, debugFiles object.DebugOptions) *Engine {
	space := object.NewSpace(process)
	space.Debug = debugFiles
	e := &Engine{Space: space, Walker: &unwind.Walker{Space: space}}
	e.detect()
	return e
}

// Prepare opens every module's file, so that a live process need not stand
// still for that.
func (e *Engine) Prepare() {
	for _, module := range e.Space.Modules() {
		module.File()
	}
}

// Refresh takes note of libraries that have come or gone.
func (e *Engine) Refresh() {
	before := e.Space.Version()
	if e.Space.Refresh(); e.Space.Version() != before {
		e.detect()
	}
}

// Close releases the files that the engine has mapped.
func (e *Engine) Close() { e.Space.Close() }

func (e *Engine) detect() {
	detected := map[*object.Module][]unwind.Runtime{}
	var runtimes []unwind.Runtime
	for _, module := range e.Space.Modules() {
		found, examined := e.detected[module]
		for i := 0; !examined && i < len(detectors); i++ {
			if runtime := detectors[i](e.Space, module); runtime != nil {
				found = append(found, runtime)
			}
		}
		detected[module] = found
		runtimes = append(runtimes, found...)
	}
	e.detected, e.Walker.Runtimes = detected, runtimes
	e.nativeFrames = map[target.Addr]*report.Frame{}
}

// Guard runs work, and turns a panic or a fault in a mapped file into an error.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("internal error: %v", failure)
		}
	}()
	return work()
}
