package main

import (
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A session is our view of one inferior.
type session struct {
	*lasting
	// arch is nil while no supported inferior is open.
	arch *target.Arch
	// opened is nil until a frame needs the engine.
	opened   *engine.Engine
	inferior *inferior
	// debug is what gdb's settings said when the engine was opened.
	debug object.DebugOptions
	// detail is by gdb's "print frame-arguments"; see readDetail.
	detail         report.Detail
	modulesChanged bool
	moduleUnloaded bool
	// strayAt is the memory generation in which a stray pc last caused a refresh.
	strayAt uint64
	stack   stack
	// announced is the frame that was last named, and pointed the one at which gdb's "list" was last pointed.
	announced, pointed place
	view               sourceView
	// selected, listed and pages hold until the process runs on. suspended has selected while gdb calls a function.
	selected, suspended *selectedCall
	listed              listPosition
	pages               map[int]page
	// onDisk says, for one stop, whether a script's file has the text that runs.
	onDisk target.Cache[unwind.Source, bool]
	// idePaths is by a call's file and function.
	idePaths target.Cache[[2]string, string]
	// fileProblems is for that version of the modules, and nil until it is needed.
	fileProblems map[*object.Module]string
	problemsAt   int
	dwarf        map[*object.Module]gdbDWARF
}

// lasting is what is kept from one inferior to the next.
type lasting struct {
	host         host
	settings     settings
	architecture gdbArchitecture
	process      processID
	// outdated means that the next stack is to start a new session.
	outdated bool
	// stackIsCurrent means that nothing has changed since gdb began to make its frames.
	stackIsCurrent bool
	// nativeAnswersHold is for the shim, which remembers the answers of JITBT_NATIVE.
	nativeAnswersHold bool
	// filterUnfinished may mean Ctrl-C. Where that strikes, gdb goes on believing that the frame has no caller.
	filterUnfinished bool
	hasClaimed       bool
	lastHandle       int
	symbols          symbolState
	hooks            hookState
	// switchMarkFiles is by their contents.
	switchMarkFiles map[string]symbolFile
	// sourceTimes has, for each script's file that gdb may have read, when that had last changed.
	sourceTimes map[string]time.Time
	// notices wait to be given; told holds all that ever were.
	notices []string
	told    map[string]bool
}

// A processID has gdb's number for an inferior, and the id of its process or zero.
type processID struct{ Number, PID int }

// close unmaps the session's files.
func (s *session) close() {
	if s.opened != nil {
		s.opened.Close()
	}
	if s.inferior != nil && s.inferior.core != nil {
		s.inferior.core.Close()
	}
}

// engine returns the engine, with its list of modules up to date.
func (s *session) engine() *engine.Engine {
	switch {
	case s.opened == nil:
		s.debug = s.host.debugOptions()
		options := s.engineOptions()
		s.opened = engine.Open(s.openInferior(options.Debug), options)
		s.opened.SourceMaps.Files = s.sourcePath
	case s.modulesChanged:
		s.inferior.files, s.fileProblems, s.dwarf = nil, nil, nil
		if s.moduleUnloaded {
			s.opened.Space.DoubtUnidentified()
		}
		s.opened.Refresh()
	}
	s.modulesChanged, s.moduleUnloaded = false, false
	return s.opened
}

func (s *session) newStack(process processID, id int, top target.Registers) {
	if s.outdated || process != s.process {
		s.forgetProcess()
		s.close()
		*s = session{lasting: s.lasting, arch: s.architecture.arch}
		s.process, s.outdated = process, false
	}
	s.stackIsCurrent = true
	s.askForIdle()
	if s.opened != nil && !s.symbols.justLoaded {
		s.opened.Invalidate()
	}
	s.symbols.justLoaded = s.symbols.justLoaded && s.symbols.busy
	s.stack = stack{engine: s.engine, top: top, gdbWouldMisunwind: s.gdbWouldMisunwind}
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
	claimed = pc != 0 && pc == s.stack.deadEnd || e.NeedsHelp(pc) || e.NeedsHelp(pc-1) || s.gdbWouldMisunwind(pc) ||
		s.gdbWouldMisunwind(pc-1) || s.hasWrongCFI(pc)
	if !s.hooks.defined && (e.HasRuntime() || e.Space.HasGeneratedCode()) {
		s.wantHooks()
	}
	return claimed, e.Space.ModuleOfCode(pc) != nil && !e.MayLoadDescriptors()
}
