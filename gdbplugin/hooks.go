package main

import (
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/lazy"
)

// gdb has no event before a command, and loading symbols in the unwinder would kill it. So its own
// hooks bring us in. They are defined only once a process has a runtime or generated code,
// or a breakpoint has commands.

// hookState is what lasts of them.
type hookState struct {
	wanted, defined bool
	frontEnd        frontEnd
	// lacksSelection means that the user has taken a hook that we need before a frame is selected.
	lacksSelection bool
	// idleAsked means that no more "idle" events are to be asked for.
	idleAsked bool
}

// hookCommand is the shim's. It passes on the word that follows as an event.
const hookCommand = "maintenance jitbt"

// hooked lists gdb's commands by the event that their hook gives.
var hooked = []struct{ kind, event, commands string }{
	{"hook", "before_stop", "stop"},
	{"hook", "before_selecting", "frame, frame level, frame address, frame apply, frame apply all, frame apply level, up, down, finish"},
	{"hook", "before_looking", "x, disassemble, info symbol, info line, info frame, info source"},
	{"hook", "before_listing", "list"},
	{"hook", "before_threads", "thread, info threads"},
	{"hook", "before_mi", "interpreter-exec"},
	{"hook", "before_displaying", "display"},
	{"hook", "before_leaving", "attach, core-file, detach, kill, restart, target core"},
	{"hookpost", "after_selecting", "frame, frame level, frame address, up, down, finish"},
	{"hookpost", "after_defining", "define"},
	{"hookpost", "after_new_ui", "new-ui"},
}

var userCommand = lazy.Regexp(`(?m)^User command "(.*)":\n(?:  (.*))?`)

// defineHooks defines those that the user has not. None of its commands may fail, as gdb would then drop those of a breakpoint.
func (s *session) defineHooks() {
	bodies := map[string]string{}
	for _, match := range userCommand().FindAllStringSubmatch(s.host.output("show user"), -1) {
		bodies[match[1]] = match[2]
	}
	var script strings.Builder
	s.hooks.lacksSelection = false
	for _, row := range hooked {
		for command := range strings.SplitSeq(row.commands, ", ") {
			last := strings.LastIndexByte(command, ' ') + 1
			name, ours := command[:last]+row.kind+"-"+command[last:], hookCommand+" "+row.event
			if body, exists := bodies[name]; !exists {
				fmt.Fprintf(&script, "define %s\n%s\nend\n", name, ours)
			} else if body != ours && row.event == "before_selecting" && command != "finish" {
				s.hooks.lacksSelection = true
			}
		}
	}
	if s.hooks.defined = true; script.Len() > 0 {
		s.host.output(script.String())
	}
}

func (h *hookState) want() {
	if !h.wanted {
		h.wanted, h.frontEnd = true, findFrontEnd()
	}
}

// wantHooks is for the unwinder, which is all that sees a core opened.
func (s *session) wantHooks() {
	s.hooks.want()
	s.defineWantedHooks()
	s.askForIdle()
}

func (s *session) defineWantedHooks() {
	if s.hooks.wanted && !s.hooks.defined && s.hooks.frontEnd != dapFrontEnd && !s.host.commandsAreWaiting() {
		s.defineHooks()
	}
}

// askForIdle has gdb tell when it is next between commands, if an IDE may be about to list frames. MI has no hooks.
func (s *session) askForIdle() {
	if s.hooks.frontEnd == miFrontEnd && !s.hooks.idleAsked && !s.symbols.busy {
		s.hooks.idleAsked = true
		_, _ = ask[any](s.host, "post_event", "idle")
	}
}

// handleForSymbols takes the events that give or take away symbols.
func (s *session) handleForSymbols(event string) {
	switch event {
	case "cont", "inferior_call", "before_leaving":
		s.defineWantedHooks()
		s.withdraw()
		s.askForIdle()
	case "register_changed":
		for _, set := range s.symbols.sets {
			clear(set.depth)
		}
	case "before_stop":
		s.supplyTop()
	case "stop":
		s.hooks.idleAsked = false
		s.supplyAhead()
		s.askForIdle()
	case "idle":
		s.hooks.idleAsked = true
		s.supplyAhead()
		// While it runs, gdb may unwind at every hit of a conditional breakpoint.
		s.hooks.idleAsked = s.host.text("walk_state") == "running"
	case "before_prompt":
		s.defineWantedHooks()
		s.removeStale()
	case "after_prompt":
		s.showInTUI()
	case "before_selecting", "before_looking":
		if event == "before_selecting" {
			s.followSelection()
		}
		s.followDirectories()
		s.supplySelected()
	case "before_listing":
		s.followDirectories()
		s.pointListAtSelection()
	case "before_threads":
		s.supplyThreads(1)
	case "before_mi":
		s.supplyThreads(framesListed)
	case "before_displaying":
		s.withdrawQuietly()
	case "breakpoint_created":
		if len(s.symbols.sets) > 0 && s.breakpointsAreInTheWay() {
			s.withdrawQuietly() // now, while it still comes out at the same address
		}
	case "after_selecting":
		s.followSelection()
		s.announce(true)
	case "after_defining":
		s.defineHooks()
	case "after_new_ui":
		s.hooks.frontEnd = findFrontEnd()
		s.supplyAhead()
	}
}

// supplyAhead gives symbols now that no hook would ask for in time.
func (s *session) supplyAhead() {
	if s.hooks.frontEnd == miFrontEnd {
		s.supplyThreads(framesListed)
	} else if s.hooks.lacksSelection {
		s.supplySelected()
	}
}

// withdrawQuietly is for a process that stays stopped. It gives "list" and "break" their default line again.
func (s *session) withdrawQuietly() {
	set := s.symbols.sets[s.host.process().Number]
	if set == nil || set.files == nil {
		return
	}
	if s.withdraw(); s.host.text("walk_state") == "stopped" {
		s.host.output("frame")
	}
}
