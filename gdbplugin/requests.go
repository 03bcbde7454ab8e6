package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/registered/sidefile"
)

// A request is a question from the shim. Op says which other fields it has.
type request struct {
	Op string
	// For "open", "lacks" and the loading of files.
	Arch               string
	Registers          gdbRegisters
	Debug              object.DebugOptions
	Guess              bool
	Path               rawText
	PerfMaps, Jitdumps []rawText
	// For "escape".
	Text rawText
	// For "explain" and "stop".
	Frame place
	// For "bt". FrameArguments is gdb's setting.
	Threads []gdbThread
	report.Selection
	JSON, Green    bool
	Headings       bool
	FrameArguments string
}

func (r *request) sideFiles() sidefile.Files {
	return sidefile.Files{PerfMaps: texts(r.PerfMaps), Jitdumps: texts(r.Jitdumps)}
}

type gdbThread struct {
	// ID is the kernel's, and Number gdb's.
	ID, Number int
	Name       rawText
	Problem    string
	// Registers holds null for one that gdb cannot read.
	Registers []*target.Addr
}

func (t *gdbThread) thread() target.Thread {
	thread := target.Thread{ID: t.ID, Name: string(t.Name), Problem: t.Problem}
	for reg, value := range t.Registers {
		if value != nil {
			thread.Regs.Set(target.Reg(reg), *value)
		}
	}
	return thread
}

func (t *gdbThread) label() string {
	if t.Name == "" {
		return fmt.Sprintf("%d (LWP %d)", t.Number, t.ID)
	}
	return fmt.Sprintf(`%d (LWP %d "%s")`, t.Number, t.ID, t.Name)
}

func (s *session) serve(r *request) (any, error) {
	switch r.Op {
	case "version":
		return engine.Version, nil
	case "open":
		s.settings.Debug, s.settings.NoGuess, s.settings.SideFiles = r.Debug, !r.Guess, r.sideFiles()
		return s.open(r.Arch, r.Registers), nil
	case "lacks":
		s.registers = slices.DeleteFunc(s.registers, func(name string) bool { return slices.Contains(r.Registers, name) })
		return nil, nil
	case "descriptor":
		return nil, s.settings.loadDescriptor(string(r.Path))
	case "check side files":
		return nil, r.sideFiles().Check()
	case "escape":
		return report.Escape(string(r.Text)), nil
	case "notices":
		return s.takeNotices(), nil
	case "active":
		return s.arch != nil && (s.engine().StackNeedsHelp(s.stack.top) || s.isBlind()), nil
	}
	if s.arch == nil {
		return nil, errors.New("this process is not supported")
	}
	switch r.Op {
	case "status":
		return s.engine().Status(), nil
	case "bt":
		return s.backtrace(r)
	case "more":
		return bt.next()
	case "explain":
		return s.explain(r.Frame)
	case "stop":
		return s.whyStopped(r.Frame), nil
	}
	return nil, fmt.Errorf("unknown request %q", r.Op)
}

// notices are what the user is told unasked.
type notices struct {
	Texts []string `json:"texts,omitempty"`
	// Signals is Engine.RoutineSignals. Only the shim knows whether gdb stops at them.
	Signals map[string]string `json:"signals,omitempty"`
}

func (s *session) takeNotices() notices {
	taken := notices{Texts: s.notices}
	if s.notices = nil; s.opened != nil {
		taken.Texts, taken.Signals = append(taken.Texts, s.opened.Notices()...), s.opened.RoutineSignals()
	}
	return taken
}

// open starts on another inferior, and returns the registers that the shim is
// to send, or nil if the architecture is not supported.
func (s *session) open(gdbName string, registers gdbRegisters) any {
	// The name also carries the disassembly flavour.
	arch := target.FindArch(func(a *target.Arch) bool { return a.GDBName == strings.TrimSuffix(gdbName, ":intel") })
	if s.reopen(arch); arch == nil {
		return nil
	}
	s.registers = registers
	return map[string]any{"names": registers.names(arch), "constants": registers.constants(), "pc": arch.PC, "sp": arch.SP}
}

func (s *session) backtrace(r *request) (piece, error) {
	e := s.engine()
	stacks := make([]report.Stack, len(r.Threads))
	for i, thread := range r.Threads {
		stacks[i] = e.Capture(thread.thread(), r.Selection)
		stacks[i].Label = thread.label()
	}
	found := &report.Report{Stacks: stacks}
	if r.Green {
		found.Green = e.CaptureGreen(r.Selection)
	}
	stacks = found.AllStacks()
	e.NameAll(stacks)
	write := report.WriteJSON
	if !r.JSON {
		write = report.WriteText
		for i := range stacks {
			hideArguments(&stacks[i], r.FrameArguments)
		}
	}
	return bt.start(func(w io.Writer) error {
		return write(w, found, report.Options{Selection: r.Selection, Headings: r.Headings})
	})
}

// walkTo makes a fresh walk that stands at gdb's frame, or nil.
func (s *session) walkTo(at place, trace *unwind.Trace) *unwind.Walk {
	walk := s.engine().Walker.Start(s.stack.top, true)
	walk.Trace = trace
	if frame := s.stack.claimed[at.Level]; frame != nil {
		at.secondCFA = frame.SecondCFA
	}
	if !seek(walk, new(int), at) {
		return nil
	}
	return walk
}

func (s *session) explain(at place) (string, error) {
	walk := s.walkTo(at, new(unwind.Trace))
	if walk == nil {
		return "", fmt.Errorf("frame %d is one that only gdb has, such as a tail call; see \"jitbt bt\"", at.Level)
	}
	return fmt.Sprintf("Frame %d: %s", at.Level, s.engine().Explain(walk)), nil
}

// whyStopped gives our reason for a stack that gdb has ended at a frame: empty
// if it rightly ends there, and nil if we know of none.
func (s *session) whyStopped(at place) any {
	var stop error
	if frame := s.stack.claimed[at.Level]; frame != nil && frame.last {
		if stop = frame.stop; stop == nil {
			return ""
		}
	} else if walk := s.walkTo(at, nil); walk != nil {
		stop = walk.Err()
	}
	if stop == nil {
		return nil
	}
	return report.Escape(stop.Error())
}
