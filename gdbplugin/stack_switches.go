package main

import (
	"debug/elf"
	"slices"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/symfile"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// gdb ends a stack at a frame whose id lies below its callee's, as it may where compiled code changes stacks.
// Without DWARF an id serves for nothing else, so such frames get ids on the thread's own stack. With DWARF,
// gdb reckons variables from the id, which must then be true. It allows a step down only in a function
// of one name, so the calls that change stacks are given that name, for one byte each. Where that
// cannot be done, the frames after the step get an id at which no variable can be read.

const splitStackFunction = "__morestack"

// switchMarks returns the path of a debug file with those names for one of gdb's files, or nothing if it needs none.
func (s *session) switchMarks(name []byte) (path string, err error) {
	file, err := object.Open(localPath(string(name)))
	if err != nil {
		return "", nil // it is not on this machine
	}
	defer file.Close()
	returns := engine.SwitchCalls(file)
	if returns == nil {
		return "", nil
	}
	marks := symfile.File{Machine: file.Machine(), Entry: file.Entry()}
	for name, s := range file.LoadedSections {
		marks.Sections = append(marks.Sections, symfile.Section{Name: name, Flags: elf.SectionFlag(s.Flags), Start: target.Addr(s.Addr), End: target.Addr(s.Addr + s.Size)})
	}
	for _, ret := range returns {
		marks.Functions = append(marks.Functions, symfile.Function{Name: splitStackFunction, Start: ret - 1, End: ret})
	}
	// gdb looks at the file again before each run, so it stays open.
	contents := string(marks.Bytes())
	if _, exists := s.switchMarkFiles[contents]; !exists {
		created, err := newSymbolFile(&marks)
		if err != nil {
			return "", err
		}
		if s.switchMarkFiles == nil {
			s.switchMarkFiles = map[string]symbolFile{}
		}
		s.switchMarkFiles[contents] = created
	}
	return s.switchMarkFiles[contents].path(), nil
}

// gdbDWARF says whether gdb has any for a module, and whether it has been given the marks.
type gdbDWARF struct{ Found, Marked bool }

// dwarfOf is zero unless a frame is of compiled code for which gdb has names, lines and variables.
func (s *session) dwarfOf(frame *claimedFrame) gdbDWARF {
	if _, isCompiled := frame.Runtime.(unwind.StackSwitcher); !isCompiled {
		return gdbDWARF{}
	}
	pc := frame.LookupPC()
	module := s.opened.Space.Module(pc)
	if module == nil || s.gdbMisplacedProgram() || s.lacksFile(pc) {
		return gdbDWARF{}
	}
	if s.dwarf == nil {
		s.dwarf = map[*object.Module]gdbDWARF{}
	}
	if _, known := s.dwarf[module]; !known {
		s.dwarf[module], _ = ask[gdbDWARF](s.host, "dwarf_at", pc)
	}
	return s.dwarf[module]
}

// idForGDB returns the two stack addresses of a frame's id. The second may be zero.
func (s *session) idForGDB(frame *claimedFrame) (first, second target.Addr) {
	if switcher, ok := frame.Runtime.(unwind.StackSwitcher); ok && frame.CFA != 0 {
		if dwarf := s.dwarfOf(frame); dwarf.Found && frame.isBelowCallees && !dwarf.Marked {
			return unknownCFA, frame.CFA
		} else if dwarf.Found {
			return frame.CFA, 0
		}
		if sp, depth := switcher.ThreadSP(&frame.Frame); sp != 0 {
			return sp, depth
		}
	}
	return frame.cfaForGDB(), frame.SecondCFA
}

// gdbMisreads reports whether gdb would show a frame wrongly, in spite of its DWARF. It may have a false id for it.
// Or it takes the pc for a return address, though a signal has interrupted the frame, and comes to other calls or lines.
func (s *session) gdbMisreads(frame *claimedFrame) bool {
	if frame.isBelowCallees && !s.dwarfOf(frame).Marked {
		return true
	}
	if !frame.Interrupted || !frame.followsCallee {
		return false
	}
	before := s.opened.Resolve([]target.Addr{frame.PC}).Frames[0].Calls
	return !slices.EqualFunc(before, frame.Calls(s.opened.Space.Mem), unwind.Call.Equal)
}

// holderOf returns the machine frame into which gdb's frame at a level is inlined, if that is one of ours.
func (s *stack) holderOf(level int, pc target.Addr) *claimedFrame {
	const deepest = 64
	for outer := level + 1; outer <= level+deepest; outer++ {
		if frame := s.claimed[outer]; frame != nil && frame.PC == pc {
			return frame
		}
	}
	return nil
}
