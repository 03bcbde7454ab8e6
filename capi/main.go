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

// withEngine does a job's work on an engine that sees the process as it is now.
// An error or a panic makes the job fail.
func withEngine(work func(*engine.Engine) error) {
	var failure error
	if err := engine.Guard(func() error { failure = work(currentEngine()); return nil }); err != nil {
		failure = err
		if opened != nil {
			opened.Close()
			opened = nil
		}
	}
	if failure != nil {
		reason := C.CString(failure.Error())
		defer C.free(unsafe.Pointer(reason))
		C.host_job_failed(reason)
	}
}

func currentEngine() *engine.Engine {
	if opened == nil {
		opened = engine.Open(self{}, engine.Options{})
	} else if opened.Space.Mem.Invalidate(); libraries != C.host_libraries {
		opened.Refresh()
	}
	libraries = C.host_libraries
	return opened
}
