package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/unwind"
)

func TestBriefKeepsGapsAndStops(t *testing.T) {
	names := []string{"main"}
	for range 50 {
		names = append(names, "down")
	}
	crashed := stackOfScripts(names...)
	crashed.ID, crashed.Stop = 1, "frames are missing at the gap"
	crashed.Frames[40].Calls = append(crashed.Frames[40].Calls, unwind.GapCall("toy"))
	crashed.Frames[0] = &Frame{Calls: unwind.InternalCall("toy", "Exit")}
	report := &Report{Signal: &Signal{Name: "SIGSEGV", Description: "segmentation fault"}, Stacks: []Stack{crashed}}
	for i, stop := range []string{"", "", "", "needs rbp"} {
		idle := stackOfScripts("serve:9", "take:3")
		idle.ID, idle.Name, idle.Stop, idle.InSystemCall = 2+i, fmt.Sprint("pool-1-\x1b", 9+i), stop, true
		report.Stacks = append(report.Stacks, idle)
	}
	report.Stacks = append(report.Stacks, Stack{ID: 6, Stop: "the thread did not stop"})

	var got strings.Builder
	_ = WriteText(&got, report, Options{Headings: true, Brief: true})
	want := `Terminated by signal SIGSEGV, segmentation fault

Thread 1:
#0  <<Exit>>
#1  down at a.toy:1
#2  down at a.toy:1
    ... 38 more calls ...
#40 <<gap>> [frames may be missing here]
    ... 9 more calls ...
#50 main at a.toy:1
Backtrace stopped: frames are missing at the gap

Other threads:
  3 threads "pool-1-\x1b*": in take at a.toy:3
  5 "pool-1-\x1b12": in take at a.toy:3
      Backtrace stopped: needs rbp
  6: not read
      Backtrace stopped: the thread did not stop

Frames are left out; a run without --brief shows them.
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}
