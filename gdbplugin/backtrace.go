package main

import (
	"fmt"
	"io"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

// backtrace answers "jitbt bt" with the first piece of its text.
func (s *session) backtrace(r *request) (piece, error) {
	e := s.engine()
	stacks := make([]report.Stack, len(r.Threads))
	for i, thread := range r.Threads {
		stacks[i] = e.Capture(thread.thread(s.arch), r.Selection)
		stacks[i].Label = thread.label()
	}
	found := &report.Report{Stacks: stacks, NoRuntime: !e.HasRuntime()}
	if r.Green && r.Running {
		// A running thread may resume or move any of them in the middle of its walk.
		found.Green = &report.Green{Stop: `they cannot be read while a thread is running; use "interrupt -a" first`}
	} else if r.Green {
		found.Green = e.CaptureGreen(r.Selection)
	}
	found.ChangeStacks(e.NameAll)
	if s.inferior.core != nil {
		s.notices = append(s.notices, e.MissingFiles()...)
	}
	if r.JSON {
		found.Modules = e.Modules()
	}
	write := report.WriteJSON
	if !r.JSON {
		write = report.WriteText
	}
	options := report.Options{Selection: r.Selection, Detail: s.settings.detail, Headings: r.Headings}
	return backtraceText.start(func(w io.Writer) error { return write(w, found, options) })
}

// backtraceText is apart from the session, so that a text which was left unread ends with the next one.
var backtraceText longText

type gdbThread struct {
	// ID is the kernel's, and Number gdb's.
	ID, Number int
	Name       rawText
	Problem    string
	// Registers holds null for one that gdb cannot read.
	Registers []*target.Addr
}

func (t *gdbThread) thread(arch *target.Arch) target.Thread {
	thread := target.Thread{ID: t.ID, Name: string(t.Name), Problem: t.Problem}
	for reg, value := range t.Registers {
		if value != nil {
			setRegister(arch, &thread.Regs, reg, *value)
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
