package main

import (
	"cmp"
	"fmt"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// walkTo makes a fresh walk that stands at gdb's frame, or nil.
func (s *session) walkTo(at place, trace *unwind.Trace) *unwind.Walk {
	walk := s.stack.start()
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
	return fmt.Sprintf("Frame %d: %s", at.Level, s.engine().Explain(walk, s.settings.detail)), nil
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
		stop = cmp.Or(walk.Err(), walk.Gap())
	}
	if stop == nil {
		return nil
	}
	return report.Escape(stop.Error())
}
