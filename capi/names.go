package main

// #include <stdlib.h>
// #include "names.h"
import "C"

import (
	"strings"
	"unsafe"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

func addresses(request *C.names_request) []target.Addr {
	return unsafe.Slice((*target.Addr)(unsafe.Pointer(request.pcs)), request.count)
}

// goResolve answers a request with calls.
//
//export goResolve
func goResolve(request *C.names_request) {
	withEngine(func(e *engine.Engine) error {
		var calls []C.jitbt_call
		for i, frame := range e.Resolve(addresses(request)).Frames {
			for _, call := range frame.Calls {
				calls = append(calls, newCall(i, frame, &call))
			}
		}
		request.size = C.size_t(len(calls))
		request.calls = (*C.jitbt_call)(C.malloc(request.size * C.sizeof_jitbt_call))
		copy(unsafe.Slice(request.calls, request.size), calls)
		return nil
	})
}

func newCall(index int, frame *report.Frame, call *unwind.Call) C.jitbt_call {
	made := C.jitbt_call{
		index: C.size_t(index), pc: C.uintptr_t(frame.PC),
		function: textOrNull(call.Function), file: textOrNull(call.File), line: C.int(call.Line),
	}
	if call.Internal {
		C.free(unsafe.Pointer(made.function))
		made.function = C.CString(report.Title(call))
	}
	if frame.Module != nil && frame.Module.HasCode(frame.LookupPC) {
		made.module = C.CString(frame.Module.Path)
	}
	if call.Inlined {
		made.inlined = 1
	}
	return made
}

func textOrNull(text string) *C.char {
	if text == "" {
		return nil
	}
	return C.CString(text)
}

// goDescribe answers a request with the text of a backtrace.
//
//export goDescribe
func goDescribe(request *C.names_request) {
	withEngine(func(e *engine.Engine) error {
		var text strings.Builder
		found := &report.Report{Stacks: []report.Stack{e.Resolve(addresses(request))}}
		if err := report.WriteText(&text, found, report.Options{}); err != nil {
			return err
		}
		request.text, request.size = C.CString(text.String()), C.size_t(text.Len())
		return nil
	})
}
