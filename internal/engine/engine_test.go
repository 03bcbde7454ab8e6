package engine

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// In a toy process each frame is just a return address, and its pc says what it is.
const (
	scriptPC, stubPC, bottomPC, brokenPC target.Addr = 0x1010, 0x1020, 0x1030, 0x1040

	stackStart target.Addr = 0x8000
)

// toy is the process, given by its stack, and also its runtime.
type toy struct{ stack []byte }

func (*toy) Arch() *target.Arch {
	return target.FindArch(func(a *target.Arch) bool { return a.Machine == elf.EM_X86_64 })
}

func (t *toy) ReadAt(p []byte, addr target.Addr) error {
	if offset := addr - stackStart; offset > target.Addr(len(t.stack)) || copy(p, t.stack[offset:]) < len(p) {
		return errors.New("not mapped")
	}
	return nil
}

func (*toy) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{{Start: 0x1000, End: 0x2000, Executable: true}}, nil
}

func (*toy) Files(string, *target.Mapping) []string { return nil }
func (*toy) Info() unwind.Info                      { return unwind.Info{Name: "toy"} }
func (*toy) Owns(target.Addr) bool                  { return true }

func (t *toy) Unwind(step *unwind.Step) (unwind.Activation, error) {
	switch step.Frame.PC {
	case bottomPC:
		return t, unwind.ErrOutermost
	case brokenPC:
		panic("a bug")
	}
	return t, step.Return(step.Frame.SP)
}

func (*toy) Calls(frame *unwind.Frame) []unwind.Call {
	if frame.PC == scriptPC {
		return []unwind.Call{{Runtime: "toy", Function: "f"}}
	}
	return []unwind.Call{{Runtime: "toy", Kind: "Stub", Internal: true}}
}

// start returns an engine and a thread whose frames have these pcs.
func start(pcs []target.Addr) (*Engine, target.Thread) {
	process := new(toy)
	process.stack, _ = binary.Append(nil, binary.LittleEndian, pcs[1:])
	e := Open(process, Options{})
	e.Walker.Unwinders = []unwind.Unwinder{process}
	var thread target.Thread
	thread.Regs.Set(e.Space.Arch.PC, pcs[0])
	thread.Regs.Set(e.Space.Arch.SP, stackStart)
	return e, thread
}

func TestCapture(t *testing.T) {
	whole := []target.Addr{stubPC, scriptPC, stubPC, scriptPC, bottomPC}
	tests := map[string]struct {
		pcs       []target.Addr
		problem   string
		selection report.Selection
		frames    int
		stop      string
		more      bool
	}{
		"whole":            {pcs: whole, frames: 5},
		"limit":            {pcs: whole, selection: report.Selection{Limit: 2}, frames: 2, more: true},
		"limit at the end": {pcs: whole, selection: report.Selection{Limit: 5}, frames: 5},
		"script limit":     {pcs: whole, selection: report.Selection{Limit: 2, ScriptOnly: true}, frames: 4, more: true},
		"cut":              {pcs: whole[:2], frames: 2, stop: "cannot read 0x8008: not mapped"},
		"thread's problem": {pcs: whole[:2], problem: "asleep", frames: 2, stop: "asleep"},
		"harmless problem": {pcs: whole, problem: "asleep", frames: 5},
		"panic":            {pcs: []target.Addr{scriptPC, brokenPC}, frames: 1, stop: "internal error: a bug"},
	}
	for name, test := range tests {
		e, thread := start(test.pcs)
		thread.Problem = test.problem
		stack := e.Capture(thread, test.selection)
		var pcs []target.Addr
		for _, frame := range stack.Frames {
			pcs = append(pcs, frame.PC)
		}
		if !slices.Equal(pcs, test.pcs[:test.frames]) || stack.Stop != test.stop || stack.More != test.more {
			t.Errorf("%s: frames %v, stop %q, more %v", name, pcs, stack.Stop, stack.More)
		}
	}
}

func TestUnknownCodeGetsAnEmptyCall(t *testing.T) {
	e, thread := start([]target.Addr{scriptPC})
	e.Walker.Unwinders = nil
	stacks := []report.Stack{e.Capture(thread, report.Selection{})}
	e.NameAll(stacks)
	rows, _ := stacks[0].Rows(report.Selection{})
	if len(rows) != 1 || report.Describe(rows[0].Call) != "?? ()" || !strings.Contains(stacks[0].Stop, "generated code") {
		t.Errorf("got %+v", stacks[0])
	}
}
