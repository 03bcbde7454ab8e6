package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/jitbt/jitbt/internal/listing"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/symfile"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// selectedCalls returns the selected frame, or nil, and what runtimes have in it.
func (s *session) selectedCalls() (*gdbFrame, []shownCall) {
	if !s.hasClaimed || s.filterUnfinished && s.remakeFrames() != nil {
		return nil, nil
	}
	frame, _ := s.host.frame(nil)
	if frame == nil {
		return nil, nil
	}
	s.readDetail()
	calls, _ := s.calls(frame.Level, frame.PC)
	return frame, calls
}

// innermostScript returns the call whose source stands for a frame, or nil.
func innermostScript(calls []shownCall) *unwind.Call {
	for i := range calls {
		if call := &calls[i].call; unwind.IsGap(*call) {
			break
		} else if call.IsScript() {
			return call
		}
	}
	return nil
}

// chosen returns the call that "jitbt up" has gone on to in a frame, or nil if the innermost stands for it.
func (s *session) chosen(frame *gdbFrame, calls []shownCall) *unwind.Call {
	if index := s.selectedIndex(frame.place); index >= 0 && index < len(calls) && &calls[index].call != innermostScript(calls) {
		return &calls[index].call
	}
	return nil
}

// maxAnnounced is how many calls of one frame are named. A whole recursion may be in it.
const maxAnnounced = 10

// announce says of the selected frame what gdb has not: the calls that have no symbol, as
// interpreted ones cannot, and the source line. Unless again is set it does so once for a frame.
func (s *session) announce(again bool) {
	if !s.hasClaimed {
		return
	}
	if frame, _ := s.host.frame(nil); !again && frame != nil && s.announced == frame.place {
		return
	}
	frame, calls := s.selectedCalls()
	if frame == nil {
		return
	}
	s.announced = frame.place
	if call := s.chosen(frame, calls); call != nil {
		_ = s.host.write(fmt.Sprintf("jitbt: the selected call is %s\n", s.detail.Describe(call)))
		s.printSourceLine(call)
		s.pointListAt(call)
		return
	}
	verb := "is"
	if slices.ContainsFunc(calls, func(call shownCall) bool { return call.Native }) {
		verb = "runs"
	}
	unsaid := slices.DeleteFunc(slices.Clone(calls), func(shown shownCall) bool { return shown.Native || s.isPrinted(frame, &shown.call) })
	for i, shown := range unsaid {
		if i == maxAnnounced && len(unsaid) > i+1 {
			_ = s.host.write(fmt.Sprintf("jitbt: frame %d has %d more calls; see \"bt\"\n", frame.Level, len(unsaid)-i))
			break
		}
		_ = s.host.write(fmt.Sprintf("jitbt: frame %d %s %s\n", frame.Level, verb, s.detail.Describe(&shown.call)))
	}
	call := innermostScript(calls)
	if call != nil && hasLine(call) {
		// gdb may have the line under another name, as from numba. Where it lacks the file, the runtime may have the text.
		if frame.Line != call.Line || filepath.Base(s.host.text("source_file")) != filepath.Base(listing.LocalPath(call.File)) {
			s.printSourceLine(call)
		}
		if !s.isPrinted(frame, call) {
			s.pointListAt(call)
			return
		}
	}
	if s.pointed = frame.place; calls != nil {
		s.supplyFrame(frame.place)
	}
}

// isPrinted reports whether gdb's own line for a frame has the call's name and line.
func (s *session) isPrinted(frame *gdbFrame, call *unwind.Call) bool {
	return string(frame.Name) == s.printable(report.Title(s.detail.Of(call))) && frame.Line == call.Line
}

// pointListAtSelection is for a frame that was selected without a word, as by "select-frame" or a stop in a script.
func (s *session) pointListAtSelection() {
	if frame, _ := s.host.frame(nil); frame == nil || frame.place == s.pointed {
		return
	}
	if frame, calls := s.selectedCalls(); frame != nil {
		if call := cmp.Or(s.chosen(frame, calls), innermostScript(calls)); call != nil {
			s.pointListAt(call)
		}
	}
}

// firstSourceAddress begins the addresses that stand for files. No process can map them.
const firstSourceAddress = 1 << 54

// pointListAt makes gdb's plain "list" go to a call of the selected frame, and prints nothing.
// It may drop gdb's frames, and s.stack with them.
func (s *session) pointListAt(call *unwind.Call) {
	frame, _ := s.host.frame(nil)
	if frame == nil {
		return
	}
	s.supplyFrame(frame.place)
	s.announced, s.pointed = frame.place, frame.place
	if !hasLine(call) || !s.maySupply() {
		return
	}
	// A file's name cannot go into a command, so an address stands for it.
	set := s.symbolSet()
	file, isOutdated := s.sourceFile(call)
	if isOutdated && call.Source != nil {
		s.notify(report.Escape(s.detail.Of(call).File) + ` is not the text that runs; "list" shows the file, and "jitbt list" the process's copy`)
		s.giveNotices()
	}
	if set.sources[file] == 0 {
		addr := firstSourceAddress + 2*target.Addr(len(set.sources))
		if s.loadSymbols(&symfile.File{Lines: []symfile.Line{{Addr: addr, Source: file, Line: 1}}}) != nil {
			return
		}
		set.sources[file] = addr
	}
	_, _ = ask[any](s.host, "point_list", set.sources[file], call.Line)
	if !s.isPrinted(frame, call) {
		s.view = sourceView{frame.place, call.Line}
	}
}
