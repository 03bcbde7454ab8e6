package spidermonkey

import (
	"fmt"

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
	r.info.Unsupported = r.shortfall()
	if r.dwarfPending = true; r.layout == nil {
		r.readDWARF() // nothing else can say whether its frames can be walked
	}
	if space.Arch != target.AMD64 {
		return &unwind.NotPorted{Space: space, Runtime: r}
	}
	return r
}

// shortfall says what cannot be shown of this version, if anything.
func (r *runtime) shortfall() string {
	switch {
	case r.layout == nil:
		return fmt.Sprintf("the JIT frames of version %s are not known, only those of versions %v and later ones", r.info.Version, tabledVersions)
	case tableOf(r.major) == nil:
		return fmt.Sprintf("there is no table for version %s, only for %v: its frames are walked, with names and lines where "+
			"probing proves them, but interpreted and inlined calls may be missing", r.info.Version, tabledVersions)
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

	current target.Memo[*view]
	wasm    wasmStatics
}

func (r *runtime) view() *view {
	r.readDWARF()
	mem := r.process.space.Mem
	return r.current.Get(mem, func() *view {
		v := newView(&r.process, mem, r.layout)
		v.readsStrings = r.process.space.Values
		v.wasm.statics = &r.wasm
		return v
	})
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
	if r.layout == nil {
		return false
	}
	if !r.process.isExecutable(pc) {
		return r.IsPatching(pc)
	}
	return r.process.inReservation(pc) || r.view().wasmAt(pc) != nil || r.view().blockAt(pc) != nil
}

// IsPatching implements unwind.Patcher. Outside Firefox, code is never writable and executable at once.
func (r *runtime) IsPatching(pc addr) bool {
	return r.layout != nil && r.process.space.Module(pc) == nil &&
		r.process.mayBePatched(pc) && r.view().blockAt(pc) != nil
}
