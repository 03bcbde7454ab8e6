package main

import (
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
	// Hosted means that the native frame that holds the call is to follow it.
	Hosted bool `json:"hosted,omitempty"`
	// Misnamed marks a frame that gdb has made from another build's file. If it is an inlined one, it is not shown.
	Misnamed bool `json:"misnamed,omitempty"`
}

// calls lists what runtimes have in gdb's frame.
func (s *session) calls(level int, pc target.Addr) (shown []shownCall) {
	frame := s.stack.claimed[level]
	if frame == nil || frame.PC != pc {
		if s.arch != nil && s.lacksFile(pc-1) {
			unknown := s.show(&unwind.Call{}, false)
			unknown.Misnamed = true
			return []shownCall{unknown}
		}
		return nil
	}
	calls := s.opened.RuntimeCalls(&frame.Frame)
	if calls == nil && (s.isBlind() || s.lacksFile(frame.LookupPC())) && !frame.Signal {
		calls = s.nativeCalls(&frame.Frame)
	}
	for _, call := range calls {
		shown = append(shown, s.show(&call, false))
	}
	for _, call := range s.opened.HostedCalls(&frame.Frame) {
		shown = append(shown, s.show(&call, true))
	}
	return shown
}

func (s *session) show(call *unwind.Call, hosted bool) shownCall {
	detail := s.settings.detail
	named := detail.Of(call)
	shown := shownCall{Title: report.Title(named), File: report.Escape(named.File), Line: call.Line, Text: detail.Describe(call), Hosted: hosted}
	// gdb decides how much of these to print, as it does for C.
	for _, arg := range call.Args {
		shown.Args = append(shown.Args, [2]string{report.Escape(arg.Name), report.Escape(arg.Value)})
	}
	return shown
}

// nativeCalls names a frame for which gdb has no right file.
func (s *session) nativeCalls(frame *unwind.Frame) []unwind.Call {
	return s.opened.Resolve([]target.Addr{frame.LookupPC() + 1}).Frames[0].Calls
}
