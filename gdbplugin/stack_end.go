package main

import (
	"cmp"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A gdbStop is how a filtered backtrace has ended, as gdb sees it.
type gdbStop struct {
	// Frame is the last, unless gdb cannot describe it.
	Frame *gdbFrame
	// Kind is "quiet" where gdb would say nothing, or else "inner", "memory" or empty. Reason is gdb's text.
	Kind, Reason string
	// Failure is an error with which gdb broke off.
	Failure []byte
}

// A stackEnd is what follows the last frame's own calls.
type stackEnd struct {
	Calls  []shownCall `json:"calls,omitempty"`
	Footer string      `json:"footer,omitempty"`
}

func (s *session) end(stop gdbStop) (end stackEnd) {
	end.Calls = s.leftOver()
	if why := cmp.Or(string(stop.Failure), s.whyStopped(stop)); why != "" {
		end.Footer = "Backtrace stopped: " + report.Escape(why) + "\n"
	}
	return end
}

// isPastBreak reports whether gdb has made a frame of a return address at which our walk broke. With an
// interpreter the backtrace ends before it, so that the calls that are left over follow the last true frame.
func (s *session) isPastBreak(level int, pc target.Addr) bool {
	if s.arch == nil || level == 0 || len(s.engine().Walker.Interpreters) == 0 || s.engine().Space.IsCode(pc-1) {
		return false
	}
	frame, _ := s.host.frame(&level)
	callee, _ := s.host.frame(new(level - 1))
	if frame == nil || len(frame.Name) > 0 || callee == nil {
		return false
	}
	walk := s.stack.walkTo(callee.place, nil)
	isPast := walk != nil && walk.Err() != nil
	s.stack.isCutShort = s.stack.isCutShort || isPast
	return isPast
}

// leftOver lists the script calls beyond gdb's last frame, if our own walk is cut short too.
func (s *session) leftOver() []shownCall {
	if s.arch == nil || len(s.engine().Walker.Interpreters) == 0 || !s.stack.mayHaveCallsLeft() {
		return nil
	}
	walk := s.stack.start()
	for walk.Next() && walk.Caller() != nil {
	}
	return s.show(s.stack.merged().Gap(walk.Frame()))
}

// mayHaveCallsLeft spares most backtraces a second walk. It supposes that the stack broke where ours stands.
func (s *stack) mayHaveCallsLeft() bool {
	if s.walk == nil {
		return true
	}
	frame := *s.walk.Frame()
	frame.Gap = new(unwind.Gap)
	return s.merged().Gap(&frame) != nil
}

// isFalseStart reports whether gdb has named a frame after a _start that has no size, as that of a stripped program may.
func (s *session) isFalseStart(frame *gdbFrame) bool {
	if string(frame.Name) != "_start" {
		return false
	}
	walk := s.stack.walkTo(frame.place, nil)
	return walk != nil && walk.Caller() != nil
}

// whyStopped gives our reason for the end of a stack, or else gdb's. It is empty if the stack is whole.
func (s *session) whyStopped(stop gdbStop) string {
	gdbReason := stop.Reason
	if reason, replaced := map[string]string{"quiet": "", "memory": "cannot access memory"}[stop.Kind]; replaced {
		gdbReason = reason
	}
	if s.arch != nil && stop.Frame != nil && stop.Kind == "quiet" && s.isFalseStart(stop.Frame) {
		return `gdb takes nameless code after _start for the program's start; "set backtrace past-entry on" shows the rest`
	}
	// A stack with a gap is not whole, even if it reaches main.
	if s.arch == nil || stop.Frame == nil || stop.Kind == "quiet" && !s.stack.isCutShort {
		return gdbReason
	}
	at, claimed := stop.Frame.place, s.stack.claimed
	if frame := claimed[at.Level]; frame != nil && frame.last {
		if frame.stop == nil {
			return ""
		}
		return frame.stop.Error()
	}
	// gdb takes a frame that lies below its callee for damage, though a runtime's change of stacks has the same look.
	byRuntime := func(level int) bool { return claimed[level] != nil && claimed[level].Runtime != nil }
	switch walk := s.stack.walkTo(at, nil); {
	case walk != nil && cmp.Or(walk.Err(), walk.Gap()) != nil:
		return cmp.Or(walk.Err(), walk.Gap()).Error()
	case walk == nil || stop.Kind != "inner" || !byRuntime(at.Level) && !byRuntime(at.Level-1):
		return gdbReason
	case string(stop.Frame.Name) == "main" && s.host.parameter("backtrace past-main") == "":
		return ""
	}
	return `gdb cannot go on from a stack at a lower address; "jitbt bt" shows the rest`
}
