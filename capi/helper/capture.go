package main

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/jitbt/jitbt/internal/compiled"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// capture does a capture with the engine's walk, and leaves rules for the next.
func (s *server) capture(r *request) (result outcome, err error) {
	walk := s.engine.Walker.Start(registersOf(r), false)
	guards, seen := newGuards(s.engine.Space), map[learnedSite]bool{}
	var pcs []target.Addr
	var sites []learnedSite
	for uint64(len(pcs)) < r.count && walk.Caller() != nil {
		// Before the step, which may change Interrupted.
		next := walk.Caller()
		site := learnedSite{pc: next.PC}
		if next.Interrupted {
			site.interrupted = 1
		}
		if !seen[site] {
			if seen[site] = true; s.learn(guards, next, &site) {
				sites = append(sites, site)
			}
		}
		pcs = append(pcs, next.PC)
		walk.Next()
	}
	answer(bytesOf(pcs...))
	// The library keeps a rule for good, so none is made while a file is out of reach.
	if err := s.program.files.problem(); err != nil {
		return result, err
	}
	for some := range slices.Chunk(sites, int(maxBody/unsafe.Sizeof(learnedSite{}))) {
		say(saySites, 0, 0, bytesOf(some...))
	}
	if uint64(len(pcs)) < r.count && walk.Err() != nil {
		result.limitation = fmt.Errorf("the trace is cut short: %w", walk.Err())
	}
	return result, nil
}

func registersOf(r *request) (regs target.Registers) {
	for reg := range (r.known & loopRegisters).All() {
		regs.Set(reg, r.regs[reg])
	}
	regs.Set(target.Host.TLS, r.threadPointer)
	return regs
}

// learn fills in the rule for a frame's pc, and reports whether there is one.
func (s *server) learn(guards *guards, frame *unwind.Frame, site *learnedSite) (ok bool) {
	plain, start := compiled.At(s.engine.Walker, frame.PC, frame.Interrupted)
	if site.rule = s.rules.number(&plain); site.rule == 0 {
		return false
	}
	// What the code has done to the frame, it has done on the way to the pc.
	end := frame.LookupPC() + 1
	if start == 0 && plain.Kind == compiled.Signalled {
		// No call precedes a trampoline, and perhaps no memory.
		start, end = frame.PC, frame.PC+trampolineSize
	} else if start == 0 || start >= end {
		start = max(end-maxWitness, (end-1)&^(target.PageSize-1))
	}
	site.guard, ok = guards.of(start, end)
	return ok
}
