package main

import (
	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A session is our view of one inferior.
type session struct {
	host host
	// arch is nil while no supported inferior is open.
	arch     *target.Arch
	settings settings
	// registers are those that gdb has for the inferior.
	registers gdbRegisters
	// opened is nil until a frame needs the engine.
	opened         *engine.Engine
	inferior       *inferior
	modulesChanged bool
	moduleUnloaded bool
	// strayAt is the memory generation in which a stray pc last caused a refresh.
	strayAt uint64
	stack   stack
	// fileProblems is for that version of the modules, and nil until it is needed.
	fileProblems map[*object.Module]string
	problemsAt   int
	toldOf       map[*object.Module]bool
	// notices wait for the shim to show them.
	notices []string
}

// reopen forgets the inferior, and expects one of the given architecture.
func (s *session) reopen(arch *target.Arch) {
	if s.opened != nil {
		s.opened.Close()
	}
	if s.inferior != nil {
		s.inferior.close()
	}
	*s = session{host: s.host, arch: arch, settings: s.settings, notices: s.notices, toldOf: map[*object.Module]bool{}}
}

// engine returns the engine, with its list of modules up to date.
func (s *session) engine() *engine.Engine {
	switch {
	case s.opened == nil:
		s.inferior = &inferior{host: s.host, arch: s.arch, finder: s.settings.Debug.Finder}
		s.opened = engine.Open(s.inferior, s.settings.Options)
	case s.modulesChanged:
		s.inferior.coreMappings, s.fileProblems = nil, nil
		if s.moduleUnloaded {
			s.opened.Space.DoubtUnidentified()
		}
		s.opened.Refresh()
	}
	s.modulesChanged, s.moduleUnloaded = false, false
	return s.opened
}

func (s *session) newStack(id int, top target.Registers) {
	if s.opened != nil {
		s.opened.Invalidate()
	}
	s.stack = stack{engine: s.engine, top: top, losesWay: s.losesWay}
	if s.arch != nil {
		s.stack.thread = unwind.ThreadOf(s.arch, id, &top)
	}
}

// claims reports whether a frame at pc may be a runtime's, and if not, whether
// that will stay so. Whether pc is a return address is not yet known.
func (s *session) claims(pc target.Addr) (claimed, settled bool) {
	if s.arch == nil {
		return false, false
	}
	e := s.engine()
	if generation := e.Space.Mem.Generation(); e.Space.Module(pc) == nil && s.strayAt != generation {
		// gdb misses a library that is still being loaded, or was loaded by hand.
		if mapping, _ := e.Space.Mapping(pc); mapping.Path != "" {
			s.strayAt = generation
			e.Refresh()
		}
	}
	claimed = pc != 0 && pc == s.stack.deadEnd || e.NeedsHelp(pc) || e.NeedsHelp(pc-1) || s.losesWay(pc) ||
		s.losesWay(pc-1) || s.isMisled(pc)
	return claimed, e.Space.Module(pc) != nil && !e.MayLoadDescriptors()
}
