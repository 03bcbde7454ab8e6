package dotnet

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/clr"
)

const (
	runtimeName = "dotnet"
	// codeFile is the start of the name of the memory from which the runtime maps all that it generates.
	codeFile = "/memfd:doublemapper"
)

type addr = target.Addr

type runtime struct {
	space   *object.Space
	mem     *target.Memory
	module  *object.Module
	version clr.Version
	// process is nil until it is needed; see clr.
	process *clr.Process
	// helpers has the routine at each pc of the module that has been asked about.
	helpers map[addr]helper

	// The rest holds for one stop.
	owned       target.Cache[addr, ownership]
	activations target.Cache[site, *activation]
}

// Detector finds CoreCLR, as a library or within an app that is one file.
var Detector = unwind.Detector{Symbol: clr.TableSymbol, Detect: detect, SwitchCalls: switchCalls}

func detect(space *object.Space, module *object.Module) unwind.Runtime {
	r := &runtime{space: space, mem: space.Mem, module: module, version: clr.ReadVersion(space, module), helpers: map[addr]helper{}}
	if space.Arch != target.AMD64 {
		return &unwind.NotPorted{Space: space, Runtime: r}
	}
	return r
}

func (r *runtime) clr() *clr.Process {
	if r.process == nil {
		r.process = clr.NewProcess(r.space, r.module, clr.NewLayout(r.version, r.module.Constants()))
	}
	return r.process
}

// Prepare implements unwind.Preparer.
func (r *runtime) Prepare() { r.clr() }

func (r *runtime) Info() unwind.Info {
	// The runtime sends the first real-time signal to threads that it wants to stop for a collection.
	info := unwind.Info{Name: runtimeName, Version: r.version.String(), Module: r.module.Path, RoutineSignal: "SIG34"}
	if !r.clr().Known {
		info.Unsupported = fmt.Sprintf("%s, so a stack stops at its first managed frame; jitbt knows .NET %s", r.unsupported(), clr.Supported)
	}
	return info
}

func (r *runtime) unsupported() string {
	return fmt.Sprintf(".NET %s is not supported", cmp.Or(r.version.String(), "of an unknown version"))
}

// Layout implements unwind.Versioned.
func (r *runtime) Layout() (string, *layout.Set) {
	if !r.clr().Known {
		return "no table for this version", nil
	}
	return "offsets from its contract descriptor where it has one, and from the table of its version", &r.clr().Set
}

// ThreadName implements unwind.ThreadNamer.
func (r *runtime) ThreadName(thread unwind.Thread) string { return r.clr().ThreadName(thread) }

// An ownership says whether an address outside every module is the runtime's.
type ownership uint8

const (
	foreign ownership = iota
	// presumed code looks like the runtime's, but is not known to be in its map.
	presumed
	listed
)

func (r *runtime) Owns(pc addr) bool {
	if module := r.space.Module(pc); module != nil {
		return module == r.module && r.clr().Known && r.helperAt(pc).kind != noHelper
	}
	return r.ownership(pc) != foreign
}

// HasCode implements unwind.CodeLister.
func (r *runtime) HasCode(pc addr) bool { return r.ownership(pc) == listed }

func (r *runtime) ownership(pc addr) ownership {
	return r.owned.Get(r.mem, pc, func() ownership {
		in := r.mem.Reader()
		if r.clr().Section(in, pc) != 0 {
			return listed
		}
		// Without the map, a guess could pass over frames.
		mapping, _ := r.space.Mapping(pc)
		mayBeListed := in.Err() != nil && (mapping.Path == "" || mapping.NamesPE())
		if mapping.Executable && (mayBeListed || strings.HasPrefix(mapping.Path, codeFile)) {
			return presumed
		}
		return foreign
	})
}
