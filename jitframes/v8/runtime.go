package v8

import (
	"fmt"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
	"github.com/jitbt/jitbt/jitframes/v8/internal/wasm"
)

type addr = target.Addr

// wordSize is that of a slot of the stack.
const wordSize = target.WordSize

type runtime struct {
	info   unwind.Info
	space  *object.Space
	mem    *target.Memory
	layout *layout.Layout
	uses   *convention

	heap     *heap.Heap
	builtins *code.Builtins
	code     *code.Index
	wasm     *wasm.Modules
	// activeStack is nil until activeStackOffset has searched.
	activeStack *int64
	workerClass addr
	module      *object.Module
	// aborts spares each thread the search for a symbol that most modules lack.
	aborts map[*object.Module]object.Symbol
}

// Detector finds V8 by its metadata, or by the names of its builtins.
var Detector = unwind.Detector{Symbol: layout.MetadataSymbol, Mark: code.FirstBuiltin, MinCode: 4 << 20, Detect: detect}

func detect(space *object.Space, module *object.Module) unwind.Runtime {
	meta := layout.ReadMetadata(space.Mem, module)
	if meta == nil && !code.HasBuiltinNames(module.Constants()) {
		return nil
	}
	branch, full := layout.ReadVersion(space.Mem, module)
	l := layout.New(branch, meta)
	info := unwind.Info{Name: heap.RuntimeName, Version: full, Module: module.Path, Unsupported: l.Limitation()}
	if conventions[space.Arch] == nil {
		return &unwind.NotPorted{Space: space, Runtime: &runtime{info: info, builtins: new(code.Builtins)}}
	}
	r := newRuntime(info, space, l, code.NewBuiltins(space, module))
	r.workerClass = workerClass(module)
	r.module, r.aborts = module, map[*object.Module]object.Symbol{}
	return r
}

func newRuntime(info unwind.Info, space *object.Space, l *layout.Layout, builtins *code.Builtins) *runtime {
	r := &runtime{info: info, space: space, mem: space.Mem, layout: l, uses: conventions[space.Arch], builtins: builtins}
	r.heap = &heap.Heap{Space: space, Layout: l}
	r.code = code.NewIndex(r.heap, builtins, r.uses.deoptExitSize)
	r.wasm = wasm.NewModules(r.heap, r.code, builtins)
	return r
}

func (r *runtime) Info() unwind.Info {
	info := r.info
	if fault := r.builtins.Fault(); fault != nil && info.Unsupported == "" {
		info.Unsupported = fmt.Sprintf("its builtins cannot be found, so script frames are missing: %v", fault)
	}
	return info
}

// Layout implements unwind.Versioned.
func (r *runtime) Layout() (string, *fields.Set) { return r.layout.Summary(), &r.layout.Set }

// Prepare implements unwind.Preparer.
func (r *runtime) Prepare() { r.builtins.Prepare() }

// Owns claims all generated code, since only a frame shows whose that is. Unwind declines the rest.
func (r *runtime) Owns(pc addr) bool { return r.builtins.MayOwn(pc) }

// word reads the stack at an offset from base. It gives zero, which fails every test, if that cannot be read.
func (r *runtime) word(base addr, offset int64) addr {
	word, _ := r.mem.Word(base.Add(offset))
	return word
}
