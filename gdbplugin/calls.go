package main

import (
	"slices"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A shownCall is a call as the frame filter shows it.
type shownCall struct {
	Title string      `json:"title"`
	File  string      `json:"file,omitempty"`
	Line  int         `json:"line,omitempty"`
	Args  [][2]string `json:"args,omitempty"`
	// Text is the whole call in one piece.
	Text string `json:"text"`
	// Native stands for the frame as gdb has it, and has no other field.
	Native bool `json:"native,omitempty"`
	// Misnamed marks a frame that gdb has made from another build's file. If it is an inlined one, it is not shown.
	Misnamed bool `json:"misnamed,omitempty"`
}

// calls lists what gdb's frame stands for, or nil if that is only what gdb has.
func (s *session) calls(level int, pc target.Addr) []shownCall {
	frame := s.stack.claimed[level]
	if frame == nil || frame.PC != pc {
		if s.arch != nil && s.lacksFile(pc-1) {
			unknown := s.show([]unwind.Call{{}})
			unknown[0].Misnamed = true
			return unknown
		}
		return nil
	}
	calls := s.opened.Calls(&frame.Frame, s.stack.merged())
	isNative := calls == nil || slices.ContainsFunc(calls, unwind.IsOwn)
	if isNative && (s.isBlind() || frame.Via == unwind.ViaGap || s.lacksFile(frame.LookupPC())) && !frame.Signal {
		calls = unwind.WithOwn(calls, s.nativeCalls(&frame.Frame))
	}
	return s.show(calls)
}

// leftOver lists the script calls beyond gdb's last frame, if our own walk is cut short too.
func (s *session) leftOver() []shownCall {
	if len(s.engine().Walker.Interpreters) == 0 {
		return nil
	}
	walk := s.stack.start()
	for walk.Next() && walk.Caller() != nil {
	}
	return s.show(s.stack.merged().Gap(walk.Frame()))
}

func (s *session) show(calls []unwind.Call) (shown []shownCall) {
	detail := s.settings.detail
	for _, call := range unwind.ReadScopes(s.opened.Space.Mem, calls) {
		if unwind.IsOwn(call) {
			shown = append(shown, shownCall{Native: true})
			continue
		}
		named := detail.Of(&call)
		one := shownCall{Title: report.Title(named), File: report.Escape(named.File), Line: call.Line, Text: detail.Describe(&call)}
		// gdb decides how much of these to print, as it does for C.
		for _, arg := range call.Args() {
			one.Args = append(one.Args, [2]string{report.Escape(arg.Name), report.Escape(arg.Value.String())})
		}
		shown = append(shown, one)
	}
	return shown
}

// nativeCalls names a frame for which gdb has no right file.
func (s *session) nativeCalls(frame *unwind.Frame) []unwind.Call {
	return s.opened.Resolve([]target.Addr{frame.LookupPC() + 1}).Frames[0].Calls
}
