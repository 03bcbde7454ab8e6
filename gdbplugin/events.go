package main

import (
	"errors"
	"reflect"
)

// handle takes one of gdb's events, or of the shim's.
func (s *session) handle(event string, inferior int) {
	if s.symbols.busy && event != "interrupted" {
		return
	}
	s.symbols.justLoaded = false
	s.note(event, inferior)
	if s.hooks.wanted {
		s.handleForSymbols(event)
	}
	if event == "before_prompt" {
		s.followSelection()
		if s.announce(false); s.view.line > 0 {
			_, _ = ask[any](s.host, "post_event", "after_prompt")
		}
	}
}

// note only notes a change of the target, which may come from within a query.
func (s *session) note(event string, inferior int) {
	switch event {
	case "cont":
		s.stackIsCurrent, s.selected, s.listed, s.pages = false, nil, listPosition{}, nil
	case "inferior_call": // it comes before the call and after it, when gdb selects the same frame again
		s.selected, s.suspended = s.suspended, s.selected
		s.stackIsCurrent, s.listed, s.pages = false, listPosition{}, nil
	case "memory_changed", "register_changed":
		s.stackIsCurrent = false
	case "new_objfile", "free_objfile", "commands_refused": // what was learnt without gdb's commands is to be learnt again
		s.modulesChanged, s.stackIsCurrent, s.nativeAnswersHold = true, false, false
		s.moduleUnloaded = s.moduleUnloaded || event == "free_objfile"
	case "clear_objfiles":
		s.forgetProcess()
		if process := s.host.process(); process.isLocal() {
			s.settings.noteExec(process.processID)
		}
	case "exited":
		s.forgetProcess()
		s.settings.noteExit(inferior)
	case "connection_removed", "interrupted": // after Ctrl-C, what was built on a failed read must go
		s.forgetProcess()
	case "stop":
		s.announced, s.pointed = place{}, place{} // it may be at the very same place
		s.giveNotices()
	case "commands_set": // by the time that they are about to run, it would be too late for hooks
		s.hooks.want()
	case "setting_changed":
		s.startOver()
	case "filter_started":
		s.filterUnfinished = true
	case "filter_finished":
		s.filterUnfinished = false
		s.giveNotices()
	}
}

func (l *lasting) forgetProcess() {
	l.outdated, l.stackIsCurrent, l.nativeAnswersHold, l.hasClaimed = true, false, false, false
	l.outdateSymbols()
}

var errNoProcess = errors.New("no stack: there is no process or core")

// remakeFrames has gdb drop its frames, and show us the selected thread afresh. It is not for the unwinder.
func (s *session) remakeFrames() error {
	if s.opened != nil && !reflect.DeepEqual(s.debug, s.host.debugOptions()) {
		s.forgetProcess()
	}
	s.filterUnfinished = false
	thread, err := ask[string](s.host, "remake_frames")
	switch thread {
	case "none":
		return errNoProcess
	case "running": // some targets tell nothing while they run, so what is learnt now is not to be kept
		s.forgetProcess()
	}
	return err
}

// startOver is for when the rules for frames have changed.
func (s *session) startOver() {
	s.forgetProcess()
	_ = s.remakeFrames() // without a stopped thread there are none to make
}
