// The capi library is libjitbt.so, whose interface is jitbt.h. The functions there
// are written in C, and reach Go only through host_run, one job at a time.
package main

// #cgo CFLAGS: -O2 -g -Wall
// #include <stdlib.h>
// #include "host.h"
import "C"

import (
	"runtime"
	"unsafe"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
)

func main() {}

// maxParallel keeps the number of Go's threads small on a large machine.
const maxParallel = 4

var (
	// opened is nil until a job needs the engine, and again after a panic.
	opened *engine.Engine
	// libraries is what opened knows of.
	libraries C.host_library_counts
)

// goStart returns once the runtime is up.
//
//export goStart
func goStart() { runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxParallel)) }

// attempt does a job's work, and reports whether it succeeded. An error or a panic
// makes the job fail.
func attempt(work func() error) bool {
	err := engine.Guard(work)
	if err != nil {
		reason := C.CString(report.Escape(err.Error()))
		defer C.free(unsafe.Pointer(reason))
		C.host_job_failed(reason)
	}
	return err == nil
}

// withEngine attempts work on an engine that sees the process as it is now.
func withEngine(work func(*engine.Engine) error) {
	panicked := true
	attempt(func() error {
		err := work(currentEngine())
		panicked = false
		return err
	})
	if panicked && opened != nil {
		opened.Close()
		opened = nil
	}
}

func currentEngine() *engine.Engine {
	now := C.host_libraries
	if opened == nil {
		opened, libraries = engine.Open(self{}, engine.Options{}), now
	}
	if opened.Invalidate(); now.unloads != libraries.unloads {
		opened.Space.DoubtUnidentified()
	}
	if now != libraries {
		opened.Refresh()
	}
	libraries = now
	return opened
}
