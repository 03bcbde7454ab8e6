package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

type backtraceFlags struct {
	report.Selection
	all, green, json, locals, brief bool
}

func (s *session) parseBacktrace(words []string) (flags backtraceFlags, err error) {
	switches := map[string]*bool{
		"--all": &flags.all, "--green": &flags.green, "--script": &flags.ScriptOnly, "--json": &flags.json, "--values": new(bool),
		"--locals": &flags.locals, "--brief": &flags.brief,
	}
	for i := 0; i < len(words) && err == nil; i++ {
		if on := switches[words[i]]; on != nil {
			*on = true
		} else if name, folder, hasValue := strings.Cut(words[i], "="); name == "--search" {
			if !hasValue && i+1 < len(words) {
				i++
				folder = words[i]
			}
			err = s.searchBelow(folder)
		} else if count, ok := parseNumber(words[i]); ok && count != 0 && flags.Limit == 0 {
			flags.Limit = count
		} else {
			err = unexpected(words[i])
		}
	}
	if flags.all = flags.all || flags.brief; err == nil && flags.brief && (flags.json || flags.locals) {
		err = errors.New("--brief leaves things out, and does not go with --json or --locals")
	}
	return flags, err
}

// searchBelow has files looked for below a folder too, from now on.
func (s *session) searchBelow(folder string) error {
	path := s.host.path(folder)
	if info, err := os.Stat(path); folder == "" || err != nil || !info.IsDir() {
		return fmt.Errorf(`--search needs a folder, and "%s" is none`, folder)
	}
	s.settings.search = append(slices.DeleteFunc(s.settings.search, func(old string) bool { return old == path }), path)
	s.startOver()
	return nil
}

// backtrace is "jitbt bt".
func (s *session) backtrace(words []string) error {
	flags, err := s.parseBacktrace(words)
	if err != nil {
		return err
	}
	if err := s.openForCommand(); err != nil {
		return err
	}
	threads, err := ask[[]gdbThread](s.host, "threads", flags.all)
	if err != nil {
		return err
	}
	e := s.engine()
	defer e.SetLocals(false)
	if e.SetLocals(flags.locals); flags.locals {
		s.detail = report.Values
	}
	if dump := s.inferior.core; dump != nil && dump.Signal() != nil {
		e.SetFatalSignal(dump.Threads()[0].ID, report.Signal(*dump.Signal()))
	}
	stacks := make([]report.Stack, len(threads))
	for i, thread := range threads {
		stacks[i] = e.Capture(thread.thread(s.arch), flags.Selection)
		stacks[i].Label = thread.label()
	}
	found := &report.Report{Stacks: stacks, NoRuntime: !e.HasRuntime(), RuntimeFiles: e.RuntimeFiles()}
	if !flags.all {
		e.NameOwners(found, s.everyThread)
	}
	if flags.green {
		found.Green = s.captureGreen(flags.Selection)
	}
	e.NameAll(found.Lists()...)
	if s.inferior.core != nil {
		s.notify(e.MissingFiles()...)
	}
	if flags.json {
		found.Modules = e.Modules()
	}
	s.giveNotices()
	write := report.WriteText
	if flags.json {
		write = report.WriteJSON
	}
	options := report.Options{Selection: flags.Selection, Detail: s.detail, Headings: flags.all || flags.green, Brief: flags.brief}
	if flags.brief {
		options.Selected = s.selectedThread()
	}
	return write(&console{host: s.host}, found, options)
}

// selectedThread returns the kernel's id of that thread, or zero.
func (s *session) selectedThread() int {
	if threads, _ := ask[[]gdbThread](s.host, "threads", false); len(threads) == 1 {
		return threads[0].ID
	}
	return 0
}

// everyThread lists none if gdb cannot.
func (s *session) everyThread() (all []target.Thread) {
	threads, _ := ask[[]gdbThread](s.host, "threads", true)
	for _, thread := range threads {
		all = append(all, thread.thread(s.arch))
	}
	return all
}

func (s *session) captureGreen(selection report.Selection) *report.Green {
	// In non-stop mode a running thread may resume or move any of them in the middle of its walk.
	if running, _ := ask[bool](s.host, "any_running"); running {
		return &report.Green{Stop: `they cannot be read while a thread is running; use "interrupt -a" first`}
	}
	return s.engine().CaptureGreen(selection)
}

type gdbThread struct {
	// ID is the kernel's, and Number gdb's.
	ID, Number int
	Name       []byte
	Problem    string
	Running    bool
	// Known and Values are as in a jitbt_frame.
	Known  uint64
	Values []uint64
}

func (t *gdbThread) thread(arch *target.Arch) target.Thread {
	thread := target.Thread{ID: t.ID, Name: string(t.Name), Problem: t.Problem, Regs: unpack(arch, t.Known, t.Values)}
	if t.Running {
		thread.Problem = "the thread is running"
	}
	return thread
}

func (t *gdbThread) label() string {
	if len(t.Name) == 0 {
		return fmt.Sprintf("%d (LWP %d)", t.Number, t.ID)
	}
	return fmt.Sprintf(`%d (LWP %d "%s")`, t.Number, t.ID, t.Name)
}
