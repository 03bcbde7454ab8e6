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
	// Native stands for the frame as gdb has it, and has no other field.
	Native bool `json:"native,omitempty"`
	// call is as it was written, with its arguments read. unread is as its runtime gave it.
	call, unread unwind.Call
}

// calls lists what gdb's frame stands for, or nil if that is only what gdb has.
// misnamed means that gdb has made the frame from another build's file, or for another instruction.
func (s *session) calls(level int, pc target.Addr) (shown []shownCall, misnamed bool) {
	frame := s.stack.claimed[level]
	if frame == nil || frame.PC != pc {
		if s.arch != nil && s.lacksFile(pc-1) {
			return s.show([]unwind.Call{{}}), true
		}
		if holder := s.stack.holderOf(level, pc); holder != nil && s.dwarfOf(holder).Found && s.gdbMisreads(holder) {
			return nil, true
		}
		return nil, false
	}
	if s.dwarfOf(frame).Found && !s.gdbMisreads(frame) {
		return nil, false
	}
	calls := s.opened.Calls(&frame.Frame, s.stack.merged())
	isNative := calls == nil || slices.ContainsFunc(calls, unwind.IsOwn)
	if isNative && (s.gdbMisplacedProgram() || frame.Via == unwind.ViaGap || s.lacksFile(frame.LookupPC())) && !frame.Signal {
		// gdb has no right file to name it by.
		calls = unwind.WithOwn(calls, s.opened.Resolve([]target.Addr{frame.LookupPC() + 1}).Frames[0].Calls)
	}
	return s.show(calls), false
}

func (s *session) show(calls []unwind.Call) (shown []shownCall) {
	for _, unread := range s.opened.SourceMaps.Apply(calls) {
		call := unwind.ReadScopes(s.opened.Space.Mem, []unwind.Call{*unread.AsWritten()})[0]
		if unwind.IsOwn(call) {
			shown = append(shown, shownCall{Native: true})
			continue
		}
		s.stack.isCutShort = s.stack.isCutShort || unwind.IsGap(call)
		named := s.detail.Of(&call)
		one := shownCall{Title: report.TitleWithColumn(named), File: report.Escape(named.File), Line: call.Line, call: call, unread: unread}
		if s.hooks.frontEnd == dapFrontEnd {
			one.File = report.Escape(s.pathForIDE(named))
		}
		// gdb decides how much of these to print, as it does for C.
		for _, arg := range call.Args() {
			one.Args = append(one.Args, [2]string{report.Escape(arg.Name), report.Escape(arg.Value.String())})
		}
		shown = append(shown, one)
	}
	return shown
}
