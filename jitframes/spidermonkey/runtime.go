package spidermonkey

import (
	"cmp"
	"fmt"
	"strings"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/interp"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/ion"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/wasm"
)

// addr is an address, or an offset to add to one.
type addr = target.Addr

const wordSize = target.WordSize

type runtime struct {
	info         unwind.Info
	process      process.Mappings
	wasm         wasm.Statics
	sources      heap.Sources
	convention   *jitcode.Convention
	major        int
	layout       *layout.Layout // nil if the version is not supported
	hasReadDWARF bool
	current      target.Memo[*view]
}

// A view is the engine's state at one stop. Its parts remember what they have read.
type view struct {
	*process.View
	code        *jitcode.Map
	heap        *heap.Heap
	ion         *ion.Tier
	wasm        *wasm.Map
	activations *interp.Activations
}

func newView(p *process.View, convention *jitcode.Convention, statics *wasm.Statics, sources *heap.Sources) *view {
	code, objects := &jitcode.Map{View: p, Convention: convention}, &heap.Heap{View: p, Sources: sources}
	return &view{p, code, objects, &ion.Tier{View: p, Code: code, Heap: objects},
		&wasm.Map{Map: code, Statics: statics}, &interp.Activations{View: p, Heap: objects}}
}

func (r *runtime) view() *view {
	r.readDWARF()
	space := r.process.Space
	return r.current.Get(space.Mem, func() *view {
		v := newView(&process.View{AddressSpace: &r.process, Mem: space.Mem, Layout: r.layout}, r.convention, &r.wasm, &r.sources)
		v.heap.ReadsStrings, v.activations.Engine = space.Values, r.process.Engine
		return v
	})
}

// readDWARF lets the engine's debug information overrule its table, the first time that a frame needs either.
func (r *runtime) readDWARF() {
	if !r.hasReadDWARF {
		r.hasReadDWARF = true
		r.layout = cmp.Or(layout.FromDWARF(r.major, r.process.Engine.Types(layout.SourceDirectory, layout.SourceFiles...)), r.layout)
	}
}

func (r *runtime) awaitsDWARF() bool { return !r.hasReadDWARF && r.process.Engine.HasDWARF() }

func (r *runtime) Info() unwind.Info {
	info := r.info
	if r.layout == nil {
		info.Unsupported = fmt.Sprintf("the JIT frames of version %s are not known, only those of versions %v and later ones", info.Version, layout.Versions)
	} else if r.layout.Borrowed && !r.awaitsDWARF() {
		info.Unsupported = r.layout.Limitation(info.Version)
	}
	return info
}

// Layout implements unwind.Versioned.
func (r *runtime) Layout() (string, *fields.Set) {
	if r.readDWARF(); r.layout == nil {
		return "unknown", nil
	}
	return r.layout.Summary(), &r.layout.Set
}

// Owns claims WebAssembly too, so that nothing else guesses at its frames.
func (r *runtime) Owns(pc addr) bool {
	if r.layout == nil || !r.process.IsExecutable(pc) {
		return r.IsPatching(pc)
	}
	return r.process.InReservation(pc) || r.view().wasm.At(pc) != nil || r.view().code.BlockAt(pc) != nil
}

// IsPatching implements unwind.Patcher. Outside Firefox, code is never writable and executable at once.
func (r *runtime) IsPatching(pc addr) bool {
	return r.layout != nil && r.process.Space.Module(pc) == nil && r.process.MayBePatched(pc) && r.view().code.BlockAt(pc) != nil
}

// Interprets claims all of the engine's code, as a stripped build does not say which function is the interpreter.
func (r *runtime) Interprets(pc addr) bool {
	if r.layout == nil || !r.process.InEngine(pc) {
		return false
	} else if !r.awaitsDWARF() {
		return true
	}
	// A symbol spares the reading of types, as js::Interpret is never inlined.
	symbol, ok := r.process.Engine.Symbol(pc)
	return !ok || strings.Contains(symbol.Name, "Interpret")
}

// Runs implements unwind.Interpreter.
func (r *runtime) Runs(thread unwind.Thread, stack unwind.StackRest) []unwind.Run {
	if r.layout == nil {
		return nil
	}
	return r.view().activations.Runs(thread, stack)
}
