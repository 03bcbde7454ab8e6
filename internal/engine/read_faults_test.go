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

func (p prober) Unwind(step *unwind.Step) (unwind.Activation, error) {
	p.mem.Reader().Word(p.inUnwind)
	_, err := p.toy.Unwind(step)
	return p, err
}

func (p prober) Calls(frame *unwind.Frame) []unwind.Call {
	p.mem.Reader().Word(p.inCalls)
	return p.toy.Calls(frame)
}

func TestIgnoredReadFaultPutsAFrameInDoubt(t *testing.T) {
	// The toy's code is mapped, but cannot be read.
	const unreadable, unmapped, doubt = 0x1000, 0x10, "script calls unknown: cannot read 0x1000: not mapped"
	for name, test := range map[string]struct {
		pc, inUnwind, inCalls target.Addr
		note                  string
	}{
		"in the step":     {stubPC, unreadable, unmapped, doubt},
		"in naming":       {stubPC, unmapped, unreadable, doubt},
		"no memory there": {stubPC, unmapped, unmapped, ""},
		"a script's call": {scriptPC, unreadable, unreadable, "may be incomplete: cannot read 0x1000: not mapped"},
	} {
		e, thread := start([]target.Addr{test.pc, stubPC + 1, bottomPC})
		e.Walker.Unwinders = []unwind.Unwinder{prober{new(toy), e.Space.Mem, test.inUnwind, test.inCalls}}
		frames := e.Capture(thread, report.Selection{}).Frames
		if got := report.Note(&frames[0].Calls[0]); got != test.note {
			t.Errorf("%s: the note is %q, want %q", name, got, test.note)
		}
	}
}
