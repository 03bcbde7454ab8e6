package unwind

import (
	"cmp"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A fakeInterpreter has a run of one call at each anchor. The calls are named a, b and so on.
type fakeInterpreter struct {
	anchors []target.Addr
	// other is a pc that it does not interpret.
	other target.Addr
}

func (f *fakeInterpreter) Info() Info                     { return Info{Name: "fake"} }
func (f *fakeInterpreter) Interprets(pc target.Addr) bool { return pc != f.other }

func (f *fakeInterpreter) Runs(_ Thread, stack StackRest) (runs []Run) {
	for i, anchor := range f.anchors {
		if stack.Contains(anchor) {
			runs = append(runs, Run{anchor, func(*Frame) []Call { return []Call{{Runtime: "fake", Function: string(rune('a' + i))}} }})
		}
	}
	return runs
}

func describe(calls []Call) string {
	var names []string
	for _, call := range calls {
		names = append(names, cmp.Or(call.Function, call.Kind))
	}
	return strings.Join(names, " ")
}

// A splitStack is a process whose stack is two mappings.
type splitStack struct{ *process }

func (p splitStack) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{{Start: slot(0), End: slot(8)}, {Start: slot(8), End: slot(64)}}, nil
}

func TestMergePlacesRunsInASplitStack(t *testing.T) {
	walker := &Walker{Space: object.NewSpace(splitStack{newProcess(t)})}
	walker.Interpreters = []Interpreter{&fakeInterpreter{anchors: words{slot(2), slot(9), slot(13)}}}
	merge := walker.Merge(Thread{})
	for i, want := range []string{"a own", "b own", "c own"} {
		bounds := words{slot(1), slot(4), slot(12), slot(16)}
		if got := describe(merge.Calls(&Frame{SP: bounds[i], CFA: bounds[i+1]})); got != want {
			t.Errorf("frame %d: got %q, want %q", i, got, want)
		}
	}
}

func TestMergeLeavesRunsOverAfterAWildCFA(t *testing.T) {
	p := newProcess(t)
	p.Interpreters = []Interpreter{&fakeInterpreter{anchors: words{slot(9), slot(13)}, other: jitBase}}
	for _, pc := range (words{textBase, jitBase}) {
		last := &Frame{PC: pc + 1, SP: slot(1), CFA: 0x4141414141414151, Gap: new(Gap)}
		if got, want := describe(p.Merge(Thread{}).Calls(last)), "own gap a gap b gap"; got != want {
			t.Errorf("at %v: got %q, want %q", pc, got, want)
		}
	}
}

// A fakeUnwinder owns all code, and ends the stack.
type fakeUnwinder struct{ fakeInterpreter }

func (f *fakeUnwinder) Owns(target.Addr) bool            { return true }
func (f *fakeUnwinder) Unwind(*Step) (Activation, error) { return nil, ErrOutermost }

func TestRuntimesMayBeFoundDuringAWalk(t *testing.T) {
	p := newProcess(t)
	walk, merge := p.start(p.label("described"), 0, 0, p.label("root_return")), p.Merge(Thread{})
	walk.Next()
	found := &fakeUnwinder{fakeInterpreter{anchors: words{slot(1)}}}
	p.Unwinders, p.Interpreters = []Unwinder{found}, []Interpreter{found}
	if got := describe(merge.Calls(walk.Frame())); got != "a own" {
		t.Errorf("got %q from the new interpreter", got)
	}
	if !walk.Next() || walk.Frame().Runtime != found {
		t.Errorf("the new unwinder has no frame: %v", walk.Err())
	}
}
