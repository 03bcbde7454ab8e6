package sampler

import (
	"errors"
	"testing"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// TestJudgePython has two loops. The outer runs main, and the inner runs f, which is calling g.
func TestJudgePython(t *testing.T) {
	frame := func(addr target.Addr, name string, line, depth int) pyFrame {
		return pyFrame{Addr: addr, Started: true, Function: name, File: "a.py", Line: line, Depth: depth}
	}
	call := func(name string, line int) unwind.Call {
		c := unwind.Call{Runtime: "cpython", Function: name, File: "a.py", Line: line}
		if line == 0 {
			c.Doubt(unwind.Line, nil)
		}
		return c
	}
	type calls = []unwind.Call
	before := []pyFrame{frame(2, "f", 20, 1), frame(1, "main", 10, 0)}
	after := append([]pyFrame{frame(3, "g", 30, 1)}, before...)
	g, f, main, unread := call("g", 30), call("f", 20), call("main", 10), unwind.UnreadCalls("cpython", errors.New("why"))
	for what, c := range map[string]struct {
		inner, outer calls
		generated    bool
		want         Outcome
	}{
		"before the call":            {calls{f}, calls{main}, false, Right},
		"after the call":             {calls{g, f}, calls{main}, false, Right},
		"another line":               {calls{call("f", 21)}, calls{main}, false, Wrong},
		"another native frame":       {calls{g}, calls{f, main}, false, Wrong},
		"an invented call":           {calls{call("h", 30), f}, calls{main}, false, Wrong},
		"a silent loss":              {nil, calls{main}, false, Wrong},
		"a loss that is told":        {calls{unread}, calls{main}, false, ShortOrGuessed},
		"a false call beside a loss": {calls{call("h", 30), unread}, calls{main}, false, Wrong},
		"no line":                    {calls{call("f", 0)}, calls{main}, false, ShortOrGuessed},
		"no line under the JIT":      {calls{call("f", 0)}, calls{main}, true, Right},
	} {
		stop := Stop{
			pc: 1, links: []link{{pc: 2}}, python: &pyTruth{Before: before, After: after, Generated: c.generated},
			Walk: report.Stack{Frames: []*report.Frame{{PC: 1, Calls: c.inner}, {PC: 2, Calls: c.outer}}},
		}
		if stop.judge(); stop.Outcome != c.want {
			t.Errorf("%s: got %q (%v), want %q", what, stop.Outcome, stop.Misnamed, c.want)
		}
	}
}
