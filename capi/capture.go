package main

// #include "capture.h"
import "C"

import (
	"unsafe"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// goCapture does a capture with the engine's walk, and leaves rules for the next.
//
//export goCapture
func goCapture(job *C.capture_job) {
	withEngine(func(e *engine.Engine) error {
		walk := e.Walker.Start(registersOf(job, e.Space.Arch), false)
		guards := newGuards(e.Space)
		for job.count < job.max && walk.Caller() != nil {
			// Before the step, which may change Interrupted.
			next := walk.Caller()
			learn(e.Walker, guards, next)
			*(*C.uintptr_t)(unsafe.Add(unsafe.Pointer(job.pcs), job.count*target.WordSize)) = C.uintptr_t(next.PC)
			job.count++
			walk.Next()
		}
		return nil
	})
}

func registersOf(job *C.capture_job, arch *target.Arch) (regs target.Registers) {
	for reg := range (target.RegSet(job.frame.known) & loopRegisters).All() {
		regs.Set(reg, target.Addr(job.frame.regs[reg]))
	}
	regs.Set(arch.TLS, target.Addr(job.thread_pointer))
	return regs
}

// learn gives the capture loop the rule for a frame's pc, if there is one and the loop lacks it.
func learn(walker *unwind.Walker, guards *guards, frame *unwind.Frame) {
	pc, interrupted := C.uintptr_t(frame.PC), C.bool(frame.Interrupted)
	var site C.rule_site
	if C.find_site(pc, interrupted, &site) && C.guard_holds(pc, &site.guard, &C.guard_checks{wary: true}) {
		return
	}
	recipe, start := walker.Recipe(frame.PC, frame.Interrupted)
	if site.rule = C.uint32_t(ruleNumber(&recipe)); site.rule == 0 {
		return
	}
	// What the code has done to the frame, it has done on the way to the pc.
	end := frame.LookupPC() + 1
	if start == 0 && recipe.Kind == unwind.Signalled {
		// No call precedes a trampoline, and perhaps no memory.
		start, end = frame.PC, frame.PC+trampolineSize
	} else if start == 0 || start >= end {
		start = max(end-maxWitness, (end-1)&^(target.PageSize-1))
	}
	var ok bool
	if site.guard, ok = guards.of(start, end); ok {
		C.remember_site(pc, interrupted, &site, C.rule_epoch())
	}
}
