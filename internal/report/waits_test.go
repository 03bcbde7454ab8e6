package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// waiter knows itself by its id plus 100, as in a container. owner is zero if it does not wait.
func waiter(id, owner int, forever bool) Stack {
	stack := chain(id, "", "f")
	if stack.Self = (unwind.Owner{Pointer: target.Addr(id << 12), OwnID: id + 100}); owner != 0 {
		stack.Status = &unwind.Status{
			State: unwind.Blocked, Reason: "mutex", Objects: []target.Addr{target.Addr(owner)}, Owner: unwind.Owner{OwnID: owner + 100}, Forever: forever,
		}
	}
	return stack
}

func deadlockIDs(r *Report) (cycles [][]int) {
	for _, cycle := range r.Deadlocks() {
		var ids []int
		for _, stack := range cycle {
			ids = append(ids, stack.ID)
		}
		cycles = append(cycles, ids)
	}
	return cycles
}

func TestDeadlocksAreTheThreadsThatComeBackToThemselves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const count = 8
		report, next := new(Report), map[int]int{}
		for id := 1; id <= count; id++ {
			owner, forever := rapid.IntRange(0, count+1).Draw(t, "owner"), rapid.IntRange(0, 5).Draw(t, "timed") < 5
			if report.Stacks = append(report.Stacks, waiter(id, owner, forever)); forever {
				next[id] = owner
			}
		}
		var want [][]int
		for id := 1; id <= count; id++ {
			cycle := []int{id}
			for at := next[id]; at > id && len(cycle) <= count; at = next[at] {
				cycle = append(cycle, at)
			}
			if next[cycle[len(cycle)-1]] == id {
				want = append(want, cycle)
			}
		}
		got := deadlockIDs(report)
		if slices.SortFunc(got, slices.Compare); !cmp.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAnOwnerIsFoundOnlyByWhatIsItsAlone(t *testing.T) {
	for name, test := range map[string]struct {
		first, second, owner unwind.Owner
		found                bool
	}{
		"by its pointer":           {second: unwind.Owner{Pointer: 0x2000}, owner: unwind.Owner{Pointer: 0x2000}, found: true},
		"by a shared pointer":      {unwind.Owner{Pointer: 0x2000}, unwind.Owner{Pointer: 0x2000}, unwind.Owner{Pointer: 0x2000}, false},
		"by the kernel's id":       {first: unwind.Owner{OwnID: 1}, owner: unwind.Owner{OwnID: 2}, found: true},
		"by that in a container":   {first: unwind.Owner{OwnID: 7}, owner: unwind.Owner{OwnID: 2}},
		"by that, for all we know": {owner: unwind.Owner{OwnID: 2}},
		"by nothing":               {},
	} {
		report := &Report{Stacks: []Stack{{ID: 1, Self: test.first, Status: &unwind.Status{Owner: test.owner}}}, Others: []Stack{{ID: 2, Self: test.second}}}
		if owner := report.Owners()[&report.Stacks[0]]; (owner != nil) != test.found || owner != nil && owner.ID != 2 {
			t.Errorf("%s: the owner is %+v", name, owner)
		}
	}
}

func TestDeadlocksComeFirstAndWaitsKeepThreadsApart(t *testing.T) {
	report := &Report{Stacks: []Stack{
		waiter(1, 0, false), waiter(2, 6, true), waiter(3, 6, true), waiter(4, 9, true), waiter(5, 6, true), waiter(6, 5, true), waiter(7, 0, false),
	}}
	report.Stacks[5].RuntimeName = "a\nb"
	want := `
Deadlock:
  thread 5 is blocked on mutex 0x6, waits for thread 6 "a\nb"
  thread 6 "a\nb" is blocked on mutex 0x5, waits for thread 5

Thread 5, blocked on mutex 0x6, waits for thread 6 "a\nb":

Thread 6 "a\nb", blocked on mutex 0x5, waits for thread 5:

2 threads with the same stack (1, 7):

2 threads with the same stack (2, 3), blocked on mutex 0x6, waits for thread 6 "a\nb":

Thread 4, blocked on mutex 0x9, its owner 109 is not among the threads that were found:
`
	got := strings.ReplaceAll(written(t, report, Options{Headings: true, Fold: true}), "#0  0x0000000000000066 in f ()\n", "")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACycleMayPassThroughAGreenThread(t *testing.T) {
	report := &Report{Stacks: []Stack{waiter(1, 0, false)}, Green: &Green{Stacks: []Stack{greenChain(2, "", "f", *waiter(0, 1, true).Status)}}}
	report.Stacks[0].Status, report.Stacks[0].Locker = &unwind.Status{State: unwind.Blocked, WaitsFor: 2, Forever: true}, "toy"
	var text strings.Builder
	if err := WriteJSON(&text, report, Options{}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"deadlocks":[[1,2]]`, `"waits_for":2,"waits_for_kind":"green"`, `"waits_for":1,"waits_for_kind":"os"`} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%s is not in %s", want, &text)
		}
	}
}
