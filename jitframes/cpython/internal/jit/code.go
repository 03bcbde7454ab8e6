// Package jit unwinds the code that CPython generates: traces, and trampolines for perf.
//
// The JIT copies machine code for each step of a hot path into one trace, which has pages of
// its own. The evaluation loop calls an entry stub, which saves the registers that C preserves
// and calls the trace. That preserves next to none, and may jump on to other traces:
//
//	page ->  entry stub    up to 3.14; from 3.15 there is one in the interpreter
//	         trace         each step takes what stack it needs, and gives it back
//	         exits         each returns to the stub, or jumps to another trace
//	         constants
//
// Under -X perf each call of the loop goes through a copy of a trampoline, so that
// a profiler can name the Python function by the copy's address.
//
// No list has all the traces that may be running, so all are known by their code. None has
// a frame of a fixed size, so a step runs the code on to its return.
package jit

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/layout"
)

type addr = target.Addr

// A convention says how the traces of one branch use the registers of x86-64.
type convention struct {
	// frame and thread hold the innermost Python frame and the thread state.
	frame, thread target.Reg
	// preserved are the registers that a trace gives back to the stub.
	preserved target.RegSet
	// hasStub is true if an entry stub comes before each trace.
	hasStub bool
	// validAt is the offset from a register at which a trace reads whether it is still valid.
	validAt int64
	// freesUnrecorded is true if a trace drops references without storing its instruction, though a finalizer may run.
	freesUnrecorded bool
}

// conventions has a row for each branch. A later one is tried with the last.
var conventions = []struct {
	since string
	convention
}{
	{"3.13", convention{frame: target.R13, thread: target.R12, hasStub: true, validAt: 34, freesUnrecorded: true}},
	{"3.14", convention{frame: target.R12, thread: target.R14, preserved: target.SetOf(target.RBP), hasStub: true}},
	{"3.15", convention{frame: target.R13, thread: target.R15, preserved: target.SetOf(target.RBP), validAt: 34}},
}

// Code is what one CPython has generated.
type Code struct {
	runtime string
	space   *object.Space
	module  *object.Module
	layout  *layout.Layout
	machine machine.Code
	// convention is nil in a branch without the JIT.
	convention *convention
	// sharedStub is the entry stub in the interpreter, if it has one with a name.
	sharedStub addr

	traces  target.Cache[addr, *trace] // by page
	pieces  target.Cache[addr, piece]
	hasSome target.Memo[bool]
}

// New returns nil if the branch generates no code, or if its conventions on the architecture are unknown.
func New(runtime string, space *object.Space, module *object.Module, l *layout.Layout, branch string) *Code {
	// Of two branches, the one with the longer name is the later.
	isSince := func(first string) bool {
		return len(branch) > len(first) || len(branch) == len(first) && branch >= first
	}
	if space.Arch != target.AMD64 || !isSince("3.12") {
		return nil
	}
	stub, _ := module.Lookup("_PyJIT_Entry")
	c := &Code{runtime: runtime, space: space, module: module, layout: l, machine: machine.For(space.Arch, space.Mem), sharedStub: stub.Addr}
	for i := range conventions {
		if isSince(conventions[i].since) {
			c.convention = &conventions[i].convention
		}
	}
	return c
}

// A kind is the name of a frame.
type kind string

const (
	traceKind      kind = "JIT"
	stubKind       kind = "JITEntry"
	trampolineKind kind = "PerfTrampoline"
	unreadKind     kind = "Unknown"
)

// A piece is one function of generated code. Its kind is empty if it is not CPython's.
type piece struct {
	kind       kind
	start, end addr
	trace      *trace // nil for a trampoline
	// unread says why code that may be a trace could not be told from other code.
	unread error
}

// Owns implements unwind.Unwinder. It leaves alone what other JITs in the process have generated.
func (c *Code) Owns(pc addr) bool { return c.pieceAt(pc).kind != "" }

func (c *Code) pieceAt(pc addr) piece {
	if !c.space.IsGenerated(pc) {
		return piece{}
	}
	return c.pieces.Get(c.space.Mem, pc, func() (found piece) {
		// What cannot be read around pc may be anybody's.
		fault := c.space.Mem.Probe(func() {
			if found = c.trampolineAt(pc); found.kind == "" && c.convention != nil {
				found = c.tracePieceAt(pc)
			}
		})
		// But the tables that Python registers for a trace without a stub would pass over the shared one.
		if found.kind == "" && fault != nil && c.convention != nil && !c.convention.hasStub {
			return piece{kind: unreadKind, unread: fault}
		}
		return found
	})
}
