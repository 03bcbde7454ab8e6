package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/registered/sidefile"
)

// A request is a question from the shim. Op says which other fields it has.
type request struct {
	Op string
	// For "open", "lacks" and the loading of files.
	Arch               string
	Registers          gdbRegisters
	Debug              object.DebugOptions
	Search             []rawText
	Guess              bool
	Path               rawText
	PerfMaps, Jitdumps []rawText
	// For "exec".
	PID int
	// For "escape".
	Text rawText
	// For "explain", "stop" and "changes-stack".
	Frame place
	// For "frame-arguments": gdb's setting.
	Setting string
	// For "bt".
	Threads []gdbThread
	report.Selection
	JSON, Green bool
	Headings    bool
	// Running means that some thread of the inferior is, as it can be in non-stop mode.
	Running bool
}

func (r *request) sideFiles() sidefile.Files {
	return sidefile.Files{PerfMaps: texts(r.PerfMaps), Jitdumps: texts(r.Jitdumps)}
}

func (s *session) serve(r *request) (any, error) {
	switch r.Op {
	case "version":
		return engine.Version, nil
	case "open":
		s.settings.Debug, s.settings.NoGuess = r.Debug, !r.Guess
		s.useFolders(texts(r.Search))
		// gdb may show them whatever its setting is, as for "bt -frame-arguments all".
		s.settings.Values = true
		s.settings.SideFiles.PerfMaps, s.settings.SideFiles.Jitdumps = texts(r.PerfMaps), texts(r.Jitdumps)
		return s.open(r.Arch, r.Registers), nil
	case "frame-arguments":
		s.settings.detail = details[r.Setting]
		return nil, nil
	case "exec":
		return s.settings.noteExec(r.PID), nil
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
		return s.arch != nil && (s.engine().StackNeedsHelp(s.stack.thread, s.stack.top) || s.isBlind() || s.stackLacksFile()), nil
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
		return backtraceText.next()
	case "explain":
		return s.explain(r.Frame)
	case "changes-stack":
		return s.changesStack(r.Frame), nil
	case "left over":
		return s.leftOver(), nil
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
	s.notices = nil
	if s.opened != nil {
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
	return map[string]any{
		"names": registers.names(arch), "halves": lowHalves(arch), "constants": registers.constants(),
		"pc": arch.PC, "sp": arch.SP,
	}
}
