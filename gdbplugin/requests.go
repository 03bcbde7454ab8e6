package main

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/report"
)

// A request is a question from the shim. Op says which other fields it has.
type request struct {
	Op        string
	Arch      string
	Registers gdbRegisters
	Command   string
	Words     []string
	Line      string
	Text      []byte
	Scope     scopeRequest
	Number    int
	Stop      gdbStop
}

func (s *session) serve(r *request) (any, error) {
	switch r.Op {
	case "commands":
		return map[string]any{"all": commands(), "repeating": repeating}, nil
	case "architecture":
		return s.useArchitecture(r.Arch, r.Registers), nil
	case "command":
		return nil, s.run(r.Command, r.Words, r.Line)
	case "scope":
		return s.scope(r.Scope)
	case "select call":
		return nil, s.selectInFrame(r.Number)
	case "parts":
		return s.parts(r.Number)
	case "script caller is":
		return s.scriptCallerIs(string(r.Text), r.Number)
	case "escape":
		return report.Escape(string(r.Text)), nil
	case "switch marks":
		return s.switchMarks(r.Text)
	case "needs filter":
		return s.needsFilter()
	case "end":
		return s.end(r.Stop), nil
	}
	return nil, fmt.Errorf("unknown request %q", r.Op)
}

// needsFilter is asked at the start of each backtrace.
func (s *session) needsFilter() (bool, error) {
	// In non-stop mode, other threads may have changed the memory that we have read.
	if s.stackIsCurrent && !s.filterUnfinished && s.host.parameter("non-stop") == "" {
		_, _ = s.host.frame(new(0)) // has gdb ask the unwinder, if it has just changed threads
	} else if err := s.remakeFrames(); err != nil {
		return false, err
	}
	needed := s.arch != nil &&
		(s.engine().StackNeedsHelp(s.stack.thread, s.stack.top) || s.gdbMisplacedProgram() || s.stackLacksFile())
	if needed {
		s.readDetail()
	}
	s.giveNotices()
	return needed, nil
}
