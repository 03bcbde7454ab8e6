package spidermonkey

import (
	"fmt"
	"maps"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const runtimeName = "spidermonkey"

// Detect returns the runtime of the SpiderMonkey in module, or nil if it holds none.
func Detect(space *object.Space, module *object.Module) unwind.Runtime {
	version, major, found := findVersion(module.Constants())
	if !found {
		return nil
	}
	r := &runtime{
		info:    unwind.Info{Name: runtimeName, Version: version, Module: module.Path},
		process: process{space: space, engine: module},
		wasm:    wasmStatics{start: module.Start, end: module.End},
		major:   major,
	}
	r.layout = layoutFor(major)
	r.info.Unsupported = r.shortfall(major)
	if r.dwarfPending = true; r.layout == nil {
		r.readDWARF() // nothing else can say whether its frames can be walked
	}
	return r
}

// shortfall says what cannot be shown of a version, if anything.
func (r *runtime) shortfall(major int) string {
	tabled := slices.Concat(slices.Collect(maps.Keys(layouts)), slices.Collect(maps.Keys(chainedLayouts)))
	slices.Sort(tabled)
	switch {
	case r.layout == nil:
		return fmt.Sprintf("the JIT frames of version %s are not known, only those of versions %v and later ones", r.info.Version, tabled)
	case !slices.Contains(tabled, major):
		return fmt.Sprintf("there is no table for version %s, only for %v: its frames are walked, with names and lines where "+
			"probing proves them, but interpreted and inlined calls may be missing", r.info.Version, tabled)
	}
	return ""
}

type runtime struct {
	info    unwind.Info
	process process
	layout  *layout // nil if the engine is not supported
	major   int

	dwarfPending bool
	derived      *derivation // nil unless DWARF gave the layout

	current    *view
	generation uint64
	wasm       wasmStatics
}

func (r *runtime) view() *view {
	r.readDWARF()
	if mem := r.process.space.Mem; r.current == nil || r.generation != mem.Generation() {
		r.current, r.generation = newView(&r.process, mem, r.layout), mem.Generation()
		r.current.wasm.statics = &r.wasm
	}
	return r.current
}

func (r *runtime) Info() unwind.Info {
	info := r.info
	switch {
	case r.derived != nil:
		info.Unsupported = r.derived.shortfall()
	case info.Unsupported != "" && r.dwarfPending && r.process.engine.HasDWARF():
		info.Unsupported = "" // it is too early to tell
	}
	return info
}

// Owns claims WebAssembly too, so that nothing else guesses at its frames.
func (r *runtime) Owns(pc addr) bool {
	if r.layout == nil || !r.process.space.IsGenerated(pc) {
		return false
	}
	return r.process.inReservation(pc) || r.view().wasmAt(pc) != nil || r.view().blockAt(pc) != nil
}

// handedOn is the frame that the last step reached through a header.
type handedOn struct{ pc, sp addr }

// located is what Unwind leaves for Calls.
type located struct {
	frame frame
	site  site
}

func (r *runtime) Unwind(step *unwind.Step) error {
	v, at, handed := r.view(), step.Frame, unwind.State[handedOn](step)
	if code := v.wasmAt(at.LookupPC()); code != nil {
		return v.unwindWasm(step, code)
	}
	s := site{pc: at.PC, sp: at.SP, called: *handed == handedOn{at.PC, at.SP}, interrupted: at.Interrupted, regs: &at.Regs}
	s.fp, _ = at.Regs.Get(target.RBP)
	s.bytecode, _ = at.Regs.Get(target.R14)

	f, l, err := v.follow(s)
	at.Data = &located{f, s}
	v.scriptFrames.note(f)
	if f.code != nil {
		at.Start = f.code.start
	}
	if err != nil {
		return err
	}
	if step.Tracing() {
		explain(step, v, f, s)
	}
	if l.called {
		*handed = handedOn{l.pc, l.slot + wordSize}
	}
	if l.played != nil {
		returnAsPlayed(step, l)
		return nil
	}
	if l.keepsAll {
		step.Keep(step.Arch.Preserved)
	}
	if l.fp != 0 {
		step.Set(target.RBP, l.fp)
	}
	for i, register := range l.saved {
		step.Restore(register, l.savedAt+addr(i)*wordSize)
	}
	return step.Return(l.slot)
}

// follow finds the frame that stands at a site, and how it returns.
func (v *view) follow(s site) (frame, link, error) {
	if code := v.blockAt(s.pc); code != nil && v.layout.frames.chained {
		return v.locateChained(code, s)
	}
	f, err := v.locate(s)
	if err != nil {
		return f, link{}, err
	}
	l, err := v.linkOf(f, s)
	return f, l, err
}

// returnAsPlayed gives the caller the registers that the code ahead will leave it.
func returnAsPlayed(step *unwind.Step, l link) {
	given := target.SetOf(target.RIP, target.RBP)
	if l.keepsAll {
		given |= step.Arch.Preserved
	}
	for register := range (given & l.played.Known()).All() {
		value, _ := l.played.Get(register)
		step.Set(register, value)
	}
	step.Set(target.RSP, l.slot+wordSize)
}

func (r *runtime) Calls(at *unwind.Frame) []unwind.Call {
	if place, ok := at.Data.(wasmPlace); ok {
		return r.view().wasmCalls(place)
	}
	found, ok := at.Data.(*located)
	if !ok {
		return nil
	}
	return r.view().calls(found.frame, found.site)
}

func explain(step *unwind.Step, v *view, f frame, s site) {
	how := "from its registers and the instructions at its pc"
	if v.layout.frames.chained {
		how = "from rbp and the instructions at its pc"
	} else if s.called {
		how = "from the descriptor that it pushed for its callee"
	}
	switch {
	case f.kind == entryFrame:
		step.Notef("entry frame at %v, found %s", f.header, how)
	case f.frameless:
		step.Notef("no header; the return address is at %v, found %s", f.header, how)
	default:
		step.Notef("header at %v, found %s", f.header, how)
		if h, err := v.headerAt(f.header); err == nil && !v.layout.frames.chained {
			step.Notef("its descriptor gives a header of %d bytes, under %d bytes of the caller's", uint64(h.size), uint64(h.locals))
		}
	}
}
