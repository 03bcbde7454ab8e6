package cpython

import (
	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/jit"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/layout"
)

type addr = target.Addr

const runtimeName = "cpython"

// Detector finds CPython, also in a program that has linked it in and hides its symbols.
var Detector = unwind.Detector{Symbol: "Py_GetVersion", Mark: "PYTHONHASHSEED must be", MinCode: 1 << 20, Detect: detect}

type runtime struct {
	info   unwind.Info
	space  *object.Space
	mem    *target.Memory
	module *object.Module
	layout *layout.Layout
	heap   *heap.Heap
	// state is the address of _PyRuntime.
	state addr
	// generated is nil where no generated code is known.
	generated *jit.Code

	threads   target.Memo[*threadStates]
	last      lastStates
	greenlets target.Memo[bool]
	rehearsed []rehearsedTask

	objects, lockHolders target.Memo[map[addr]addr]
	gilList              target.Memo[[]addr]
	runners              target.Cache[addr, addr]
	listed               listedRuns
}

// unsupported is a CPython whose layout is not known. It shows no calls.
type unsupported unwind.Info

func (u unsupported) Info() unwind.Info { return unwind.Info(u) }

func detect(space *object.Space, module *object.Module) unwind.Runtime {
	own, state := findState(space, module)
	build := layout.ReadBuild(space.Mem, module, own)
	if _, exports := module.Lookup("Py_GetVersion"); !exports && state == 0 {
		return nil
	}
	info := unwind.Info{Name: runtimeName, Version: build.String(), Module: module.Path}
	l, err := layout.New(space.Mem, module, build, own)
	if err != nil {
		info.Unsupported = "its calls are not shown: " + err.Error()
		return unsupported(info)
	}
	r := &runtime{info: info, space: space, mem: space.Mem, module: module, layout: l, heap: &heap.Heap{Space: space, Layout: l}, state: state}
	return r.withGeneratedCode(build.Branch)
}

// findState returns the address of the module's own _PyRuntime and of the one in use, or zeros.
func findState(space *object.Space, module *object.Module) (own, inUse addr) {
	const name = "_PyRuntime"
	symbol, found := module.Lookup(name)
	if !found {
		_, start := module.Section(".PyRuntime")
		return start, start
	}
	// A program that refers to a library's variable gets a copy, which is empty until the loader has filled it.
	if first, holder := space.Lookup(name); holder != nil {
		if _, isPython := holder.Lookup("Py_GetVersion"); !isPython {
			return symbol.Addr, first.Addr
		}
	}
	return symbol.Addr, symbol.Addr
}

func (r *runtime) Info() unwind.Info { return r.info }

// Layout implements unwind.Versioned.
func (r *runtime) Layout() (string, *fields.Set) { return r.layout.Summary, &r.layout.Set }

// Interprets claims all of the module's code, since the compiler moves parts of the loop into nameless functions.
func (r *runtime) Interprets(pc addr) bool { return r.module.HasCode(pc) }
