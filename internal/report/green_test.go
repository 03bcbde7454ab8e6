package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

func greenChain(id int, name, letters string, status unwind.Status) Stack {
	stack := chain(id, name, letters)
	stack.Runtime, stack.Status = "toy", &status
	return stack
}

var onMonitor = unwind.Status{State: unwind.Blocked, Reason: "monitor", Objects: []target.Addr{0x10}, WaitsFor: 1}

func TestGreenThreadsWithOneStackKeepTheirStates(t *testing.T) {
	report := &Report{Green: &Green{Stop: "toy: busy", Stacks: []Stack{
		greenChain(1, "", "", unwind.Status{State: unwind.Running}),
		greenChain(2, "a\nb", "f", onMonitor),
		greenChain(3, "", "f", unwind.Status{State: unwind.Runnable}),
		greenChain(4, "", "f", onMonitor),
	}}}
	want := `
Green thread 1 (running):
(its frames are in the stack of the OS thread that runs it)

3 green threads with the same stack:
  2 "a\nb", 4 (blocked on monitor 0x10, waits for green thread 1)
  3 (runnable)
#0  0x0000000000000066 in f ()

Green threads may be missing: toy: busy
`
	if diff := cmp.Diff(want, written(t, report, Options{Headings: true, Fold: true})); diff != "" {
		t.Error(diff)
	}
}

func TestGreenJSON(t *testing.T) {
	var text strings.Builder
	if err := WriteJSON(&text, &Report{Green: &Green{Stacks: []Stack{greenChain(2, "w", "f", onMonitor)}}}, Options{}); err != nil {
		t.Fatal(err)
	}
	want := `{"format":1,"threads":[],"green":{"complete":true,"threads":[{"id":2,"name":"w","runtime":"toy","state":"blocked",` +
		`"reason":"monitor","objects":["0x10"],"waits_for":1,"complete":true,"frames":[{"pc":"0x66","function":"f"}]}]}}` + "\n"
	if diff := cmp.Diff(want, text.String()); diff != "" {
		t.Error(diff)
	}
}

// Naming cuts stacks that have grown past a limit.
func TestACutHoldsForBothKindsOfThread(t *testing.T) {
	report := &Report{Stacks: []Stack{chain(1, "", "fg")}, Green: &Green{Stacks: []Stack{greenChain(2, "", "hi", onMonitor)}}}
	for stack := range Each(report.Lists()) {
		stack.Frames, stack.Stop = stack.Frames[:1], "cut"
	}
	want := `#0  0x0000000000000066 in f ()
Backtrace stopped: cut
#0  0x0000000000000068 in h ()
Backtrace stopped: cut
`
	if diff := cmp.Diff(want, written(t, report, Options{})); diff != "" {
		t.Error(diff)
	}
}
