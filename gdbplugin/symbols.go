package main

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/symfile"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// gdb ignores frame filters in all but backtraces, so it is given symbols for the generated code on
// the stack. This file finds them, symbol_files.go loads and removes them, and hooks.go says when.

// A symbolSet is what gdb has been given for one inferior since that last ran.
type symbolSet struct {
	// seen holds the addresses that have been looked at, whether or not they gave a symbol.
	seen map[target.Addr]bool
	// depth is how many frames of each thread have been.
	depth     map[int]int
	functions []symfile.Function
	// sources has, for each file that "list" has been pointed at, an address that stands for it.
	sources map[symfile.Source]target.Addr
	files   []symbolFile
	// stale means that the files could not be removed in time.
	stale bool
}

func newSymbolSet() *symbolSet {
	return &symbolSet{seen: map[target.Addr]bool{}, depth: map[int]int{}, sources: map[symfile.Source]target.Addr{}}
}

// A batch is what is about to be added to a set.
type batch struct {
	symfile.File
	set *symbolSet
	// calls has the one for each line. Its file is looked for last, since that takes commands of gdb's.
	calls []*unwind.Call
}

const (
	// framesAhead is how far past the selected frame symbols are sure to reach. A hook does not see its command's arguments.
	framesAhead = 1000
	// framesListed is how far they reach in each thread for an IDE.
	framesListed = 10_000
)

// supply gives gdb the symbols that find adds to a batch.
func (s *session) supply(find func(*batch)) {
	if !s.maySupply() {
		return
	}
	b := &batch{set: s.symbolSet()}
	if find(b); len(b.Functions)+len(b.Lines) == 0 {
		return
	}
	if s.hasDisplays() || s.loadBatch(b) != nil {
		// They may be wanted again once the user has deleted what is in the way.
		clear(b.set.seen)
		clear(b.set.depth)
	}
}

func (s *session) loadBatch(b *batch) error {
	type script struct {
		file, class string // a class tells its folder
		text        unwind.Source
	}
	found := map[script]symfile.Source{}
	for i, call := range b.calls {
		key := script{call.File, call.Function[:max(0, strings.LastIndexByte(call.Function, '.'))], call.Source}
		if _, known := found[key]; !known {
			// A console would print the line of an outdated file as the one that runs.
			source, isOutdated := s.sourceFile(call)
			if found[key] = source; isOutdated && s.hooks.frontEnd != miFrontEnd {
				found[key] = symfile.Source{}
			}
		}
		b.Lines[i].Source = found[key]
	}
	b.Lines = slices.DeleteFunc(b.Lines, func(line symfile.Line) bool { return line.Source.Name == "" })
	s.dropNamedByGDB(b)
	err := s.loadSymbols(&b.File)
	if err == nil {
		b.set.functions = append(b.set.functions, b.Functions...)
	}
	return err
}

// supplyTop is for the line that gdb prints at a stop.
func (s *session) supplyTop() {
	s.supply(func(b *batch) { s.addStack(b, s.stack.thread, s.stack.top, 1, 1) })
}

// supplySelected covers the selected thread's frames, to well past the selected one.
func (s *session) supplySelected() {
	s.supply(func(b *batch) {
		if selected, _ := s.host.frame(nil); selected != nil {
			s.addStack(b, s.stack.thread, s.stack.top, selected.Level+framesAhead, selected.Level+2*framesAhead)
		}
	})
}

// supplyFrame covers one of gdb's frames, wherever it lies.
func (s *session) supplyFrame(at place) {
	s.supply(func(b *batch) {
		if frame := s.stack.claimed[at.Level]; frame != nil && frame.PC == at.PC {
			s.addFrame(b, &frame.Frame)
		}
	})
}

// supplyThreads covers the newest frames of every stopped thread.
func (s *session) supplyThreads(depth int) {
	s.supply(func(b *batch) {
		threads, _ := ask[[]gdbThread](s.host, "threads", true)
		for _, each := range threads {
			if thread := each.thread(s.arch); thread.Problem == "" {
				s.addStack(b, unwind.ThreadOf(s.arch, thread.ID, &thread.Regs), thread.Regs, depth, depth)
			}
		}
	})
}

// addStack walks a thread's newest frames as far as depth, unless that has been done as far as enough.
func (s *session) addStack(b *batch, thread unwind.Thread, top target.Registers, enough, depth int) {
	if b.set.depth[thread.ID] >= enough {
		return
	}
	b.set.depth[thread.ID] = depth
	walk := s.engine().Walker.StartThread(thread, top, true)
	for range depth {
		if !walk.Next() {
			b.set.depth[thread.ID] = math.MaxInt
			return
		}
		s.addFrame(b, walk.Frame())
	}
}

func (s *session) addFrame(b *batch, frame *unwind.Frame) {
	pc := frame.LookupPC()
	if frame.Runtime == nil || b.set.seen[pc] {
		return
	}
	b.set.seen[pc] = true
	code, calls, ok := s.engine().GeneratedCode(frame)
	// Where a core lacks the code, gdb would read our empty section in its place.
	if !ok || !s.isReadable(code.Start) || !s.isReadable(code.End-1) {
		return
	}
	if len(b.Functions)+len(b.Lines) == 0 {
		s.readDetail()
	}
	calls = s.opened.SourceMaps.Apply(calls)
	outer := &unwind.Call{Internal: true, Kind: code.Shared}
	if len(calls) > 0 {
		outer = s.detail.Of(calls[len(calls)-1].AsWritten())
	}
	if !b.addFunction(symfile.Function{Name: s.symbolName(outer), Start: code.Start, End: code.End}) {
		return
	}
	line, shown := symfile.Line{Addr: pc, Within: code.Start}, outer
	// An inlined call needs a DWARF function. "finish" would keep a pointer to the one at a frame's own pc
	// while the symbols are removed, and a breakpoint on "f" would match one that is called "f(x)".
	if at := slices.IndexFunc(calls, func(call unwind.Call) bool { return call.IsScript() }); at >= 0 && at < len(calls)-1 {
		if inner := s.detail.Of(calls[at].AsWritten()); !frame.Interrupted && s.suitsGDB(inner) && !strings.Contains(inner.Function, "(") {
			line.Inlined, shown = s.symbolName(inner), inner
		}
	}
	if s.suitsGDB(shown) {
		line.Line = shown.Line
		b.Lines, b.calls = append(b.Lines, line), append(b.calls, shown)
	}
}

func hasLine(call *unwind.Call) bool { return call.File != "" && call.Line > 0 }

// suitsGDB reports whether gdb is to have a call's line. On a console it would print the whole of a minified one.
func (s *session) suitsGDB(call *unwind.Call) bool {
	return hasLine(call) && (!call.NeedsColumn() || s.hooks.frontEnd == miFrontEnd)
}

func (s *session) isReadable(addr target.Addr) bool { return s.host.read(make([]byte, 1), addr) }

// addFunction reports whether gdb has, or is to have, this very function.
func (b *batch) addFunction(function symfile.Function) bool {
	for _, list := range [][]symfile.Function{b.set.functions, b.Functions} {
		if at := slices.IndexFunc(list, func(f symfile.Function) bool { return f.Start < function.End && function.Start < f.End }); at >= 0 {
			return list[at] == function
		}
	}
	if len(b.Functions) == symfile.MaxFunctions {
		return false
	}
	b.Functions = append(b.Functions, function)
	return true
}

// dropNamedByGDB leaves alone the code that gdb has from its own JIT interface, or from the user.
func (s *session) dropNamedByGDB(b *batch) {
	for _, function := range slices.Clone(b.Functions) {
		if strings.Contains(s.host.text("describe_address", function.Start), "<") {
			b.Functions = slices.DeleteFunc(b.Functions, func(f symfile.Function) bool { return f == function })
			b.Lines = slices.DeleteFunc(b.Lines, func(l symfile.Line) bool { return l.Within == function.Start })
		}
	}
}

// symbolName is a call's title without its doubts, which are about one address.
// Its brackets keep it from matching the name in a breakpoint.
func (s *session) symbolName(call *unwind.Call) string {
	plain := *call
	plain.Doubts, plain.Kind = nil, cmp.Or(call.Kind, unwind.Generated.Kind)
	return s.printable(report.Title(&plain))
}

// printable is for escaped text that gdb will print by itself.
func (s *session) printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return s.host.text("printable", text)
	}
	return text
}
