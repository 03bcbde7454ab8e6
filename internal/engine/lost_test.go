package engine

import (
	"testing"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A prober is a toy that tests two words for each frame, and ignores failures.
type prober struct {
	*toy
	mem               *target.Memory
	inUnwind, inCalls target.Addr
}

func (p prober) Unwind(step *unwind.Step) error {
	p.mem.Reader().Word(p.inUnwind)
	return p.toy.Unwind(step)
}

func (p prober) Calls(frame *unwind.Frame) []unwind.Call {
	p.mem.Reader().Word(p.inCalls)
	return p.toy.Calls(frame)
}

func TestStubIsInDoubtIfMemoryWasLost(t *testing.T) {
	// The toy's code is mapped, but cannot be read.
	const lost, unmapped, doubt = 0x1000, 0x10, "script calls unknown: cannot read 0x1000: not mapped"
	for name, test := range map[string]struct {
		pc, inUnwind, inCalls target.Addr
		note                  string
	}{
		"in the step":     {stubPC, lost, unmapped, doubt},
		"in naming":       {stubPC, unmapped, lost, doubt},
		"no memory there": {stubPC, unmapped, unmapped, ""},
		"a script's call": {scriptPC, lost, lost, ""},
	} {
		e, thread := start([]target.Addr{test.pc, stubPC + 1, bottomPC})
		e.Walker.Runtimes = []unwind.Runtime{prober{new(toy), e.Space.Mem, test.inUnwind, test.inCalls}}
		frames := e.Capture(thread, report.Selection{}).Frames
		if got, callers := frames[0].Calls[0].Note, frames[1].Calls[0].Note; got != test.note || callers != "" {
			t.Errorf("%s: the notes are %q and %q, want %q and none", name, got, callers, test.note)
		}
	}
}
