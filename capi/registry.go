package main

// #include "host.h"
import "C"

import (
	"unsafe"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/descriptor"
)

// goCheckDescriptor makes the job fail if a descriptor is faulty, or is for another architecture.
//
//export goCheckDescriptor
func goCheckDescriptor(name, text *C.char, size C.size_t) C.bool {
	return C.bool(attempt(func() error {
		parsed, err := descriptor.Parse(C.GoString(name), unsafe.Slice((*byte)(unsafe.Pointer(text)), size))
		if err != nil {
			return err
		}
		return parsed.Fits(target.Host)
	}))
}
