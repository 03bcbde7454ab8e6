package main

import (
	"fmt"
	"regexp"

	"github.com/jitbt/jitbt/internal/report"
)

// notify has the user told, once only. A notice waits, since in the unwinder gdb may be in mid-line.
func (l *lasting) notify(texts ...string) {
	for _, text := range texts {
		if !l.told[text] {
			l.told[text], l.notices = true, append(l.notices, text)
		}
	}
}

func (s *session) giveNotices() {
	if s.opened != nil {
		if err := s.inferior.coreErr; err != nil {
			s.notify("cannot read the core, so script frames are missing: " + report.Escape(err.Error()))
		}
		s.notify(s.opened.Notices()...)
		for signal, runtime := range s.opened.RoutineSignals() {
			s.noteRoutineSignal(signal, runtime)
		}
	}
	for _, text := range s.notices {
		_, _ = ask[any](s.host, "say", text)
	}
	s.notices = nil
}

// noteRoutineSignal tells how to pass on a signal that a runtime takes in normal work, if gdb stops at it.
func (s *session) noteRoutineSignal(signal, runtime string) {
	if s.told[signal] || s.inferior.Connection == "core" || s.host.commandsAreWaiting() {
		return
	}
	s.told[signal] = true
	if regexp.MustCompile(signal + `\s+Yes`).MatchString(s.host.output("info signals " + signal)) {
		s.notify(fmt.Sprintf("%s takes %s in normal work; to pass it on: handle %[2]s nostop noprint pass", runtime, signal))
	}
}
