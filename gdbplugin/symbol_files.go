package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/symfile"
)

// symbolState is what lasts of the symbols that gdb is given.
type symbolState struct {
	// sets is by the inferior's number.
	sets map[int]*symbolSet
	// busy means that gdb's events come from our own commands.
	busy bool
	// justLoaded means that gdb will make its frames again, though no memory has changed.
	justLoaded bool
	// directories is gdb's source path, by which the sets' files were found.
	directories string
}

// A symbolFile is in memory. gdb reads it by its path for as long as it has it.
type symbolFile struct{ *os.File }

func newSymbolFile(contents *symfile.File) (symbolFile, error) {
	fd, err := unix.MemfdCreate("jitbt-symbols", unix.MFD_CLOEXEC)
	if err != nil {
		return symbolFile{}, err
	}
	file := symbolFile{os.NewFile(uintptr(fd), "symbols")}
	if _, err := file.Write(contents.Bytes()); err != nil {
		return symbolFile{}, errors.Join(err, file.Close())
	}
	return file, nil
}

func (f symbolFile) path() string { return fmt.Sprintf("/proc/self/fd/%d", f.Fd()) }

// symbolSet returns that of the selected inferior.
func (s *session) symbolSet() *symbolSet {
	if s.symbols.sets == nil {
		s.symbols.sets, s.symbols.directories = map[int]*symbolSet{}, s.host.parameter("directories")
	}
	if s.symbols.sets[s.process.Number] == nil {
		s.symbols.sets[s.process.Number] = newSymbolSet()
	}
	return s.symbols.sets[s.process.Number]
}

// maySupply turns to the selected thread, and reports whether that is stopped and may have symbols.
func (s *session) maySupply() bool {
	if s.symbols.busy || s.hooks.frontEnd == dapFrontEnd {
		return false
	}
	s.removeStale()
	if s.host.text("walk_state") != "stopped" || s.host.commandsAreWaiting() {
		return false
	}
	if !s.stackIsCurrent && s.remakeFrames() != nil {
		return false
	}
	return s.arch != nil
}

var errInTheWay = errors.New("new symbols would disturb a breakpoint")

// loadSymbols has gdb read a file. That drops gdb's frames, and so our stack.
func (s *session) loadSymbols(file *symfile.File) error {
	if len(file.Functions)+len(file.Lines) == 0 {
		return nil
	}
	if s.breakpointsAreInTheWay() {
		return errInTheWay
	}
	file.Machine, file.Language = s.arch.Machine, s.host.text("language")
	loaded, err := newSymbolFile(file)
	if err != nil {
		return err
	}
	set := s.symbolSet()
	set.files, s.symbols.justLoaded = append(set.files, loaded), true
	return s.changeSymbols("add_symbols", loaded.path())
}

func (s *session) changeSymbols(query ...any) error {
	s.symbols.busy = true
	defer func() { s.symbols.busy = false }()
	_, err := ask[any](s.host, query...)
	return err
}

// outdateSymbols is for where the process changes, but no command of gdb's can be run.
func (l *lasting) outdateSymbols() {
	for _, set := range l.symbols.sets {
		set.stale = true
	}
}

// withdraw removes the selected inferior's symbols. gdb can remove no others, which wait for their turn.
func (s *session) withdraw() {
	s.outdateSymbols()
	s.removeStale()
}

func (s *session) removeStale() {
	maps.DeleteFunc(s.symbols.sets, func(_ int, set *symbolSet) bool { return set.stale && set.files == nil })
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.symbols.sets)), func(set *symbolSet) bool { return set.stale }) {
		return
	}
	inferior := s.host.process().Number
	set := s.symbols.sets[inferior]
	if set == nil || !set.stale || s.host.commandsAreWaiting() {
		return
	}
	// Files that name no code cannot go stale, and removing one deletes the user's displays.
	if len(set.functions) == 0 && s.hasDisplays() {
		set.stale, set.seen, set.depth = false, newSymbolSet().seen, newSymbolSet().depth
		return
	}
	for len(set.files) > 0 {
		if s.changeSymbols("remove_symbols", set.files[0].path()) != nil {
			return
		}
		_ = set.files[0].Close()
		set.files = set.files[1:]
	}
	delete(s.symbols.sets, inferior)
	s.pointed = place{}
}

// hasDisplays reports whether the user has any. gdb deletes them all when it removes a symbol file.
func (s *session) hasDisplays() bool {
	return strings.Count(s.host.output("info display"), "\n") > 1
}

type gdbBreakpoint struct {
	// Location is as it was typed, and Address as gdb prints the place that it stands for.
	Location, Address []byte
}

var fixedAddress = lazy.Regexp(`^\*\s*(?:\d\w*|&?([\w:]+))\s*(?:[+-]\s*\d\w*)?\s*$`)

// mayMove reports whether it is one such as "*$pc". gdb works that out again whenever its symbols change.
func (b gdbBreakpoint) mayMove() bool {
	if !strings.HasPrefix(string(b.Location), "*") {
		return false
	}
	match := fixedAddress().FindSubmatch(b.Location)
	return match == nil || len(match[1]) > 0 && !strings.Contains(string(b.Address), "<"+string(match[1]))
}

func (s *session) breakpointsAreInTheWay() bool {
	all, _ := ask[[]gdbBreakpoint](s.host, "breakpoints")
	return slices.ContainsFunc(all, gdbBreakpoint.mayMove)
}
