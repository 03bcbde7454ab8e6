// Package object reads the ELF files that a process has mapped: their call
// frame information, symbols and debug information. Nothing is parsed until it
// is asked for.
package object

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object/debuginfod"
	"github.com/jitbt/jitbt/internal/target"
)

// A Space is the address space of one process, divided into modules.
type Space struct {
	Process target.Process
	Arch    *target.Arch
	Mem     *target.Memory
	// Debug must be set before names are asked for.
	Debug DebugOptions
	// Values lets runtimes read what the strings among a call's arguments hold, which
	// may be passwords. Without it they read only lengths. Set it before any walk.
	Values bool
	// KeepUnloaded leaves a module's file open after it is unloaded, for frames that are yet to be named.
	KeepUnloaded bool

	mappings []target.Mapping
	// mappedAt is the memory generation in which mappings were listed.
	mappedAt uint64
	mapErr   error
	// unlisted says why the list of modules ends early.
	unlisted error
	modules  []*Module // ascending
	unloaded []*Module
	version  int
	// sawOtherBuild means that some module is replaced.
	sawOtherBuild bool

	downloads debuginfod.Client
	pthreads  Pthreads
	libc      libcSymbols
}

// NewSpace lists the modules of a process.
func NewSpace(process target.Process) *Space {
	s := &Space{Process: process, Arch: process.Arch()}
	s.Mem = target.NewMemory(s.readAt)
	s.Mem.Mapped = func(addr target.Addr) bool {
		mapping, mapped := s.Mapping(addr)
		return mapped && !mapping.Reserved && !mapping.Presumed
	}
	s.Refresh()
	return s
}

// Refresh lists mappings and modules anew, keeping modules that have not moved.
func (s *Space) Refresh() {
	s.mappings, s.mapErr = s.Process.Mappings()
	s.mappedAt, s.unlisted = s.Mem.Generation(), nil

	old := map[target.Addr]*Module{}
	for _, module := range s.modules {
		old[module.Start] = module
	}
	var modules []*Module
	for _, mapping := range s.withMovedStarts() {
		if mapping.Path == "" || mapping.Offset != 0 {
			continue
		}
		outer := moduleAround(modules, mapping.Start)
		if outer != nil && (outer.Path == mapping.Path || outer.Contains(mapping.Start)) {
			continue
		}
		if len(modules) == limits.Modules {
			s.unlisted = fmt.Errorf("only the first %d modules are used: that is the limit", limits.Modules)
			break
		}
		module := old[mapping.Start]
		if module != nil && module.isStillAt(mapping) {
			delete(old, mapping.Start)
		} else {
			module = findModule(s, mapping)
		}
		if module != nil {
			module.outer = outer
			modules = append(modules, module)
		}
	}
	for _, module := range old {
		if s.KeepUnloaded {
			s.unloaded = append(s.unloaded, module)
		} else {
			module.close()
		}
	}
	if !slices.Equal(modules, s.modules) {
		s.modules = modules
		s.version++
	}
}

// DoubtUnidentified has the next Refresh read anew the modules without a build id.
// After a library was unloaded, nothing tells them from a later build at their path.
func (s *Space) DoubtUnidentified() {
	for _, module := range s.modules {
		module.maybeStale = module.BuildID() == nil
	}
}

// Close unmaps the files of all modules.
func (s *Space) Close() {
	for _, module := range slices.Concat(s.modules, s.unloaded) {
		module.close()
	}
	s.modules, s.unloaded = nil, nil
}

// Version changes whenever the list of modules does.
func (s *Space) Version() int { return s.version }

// Err says why the mappings could not be listed, or not all be used.
func (s *Space) Err() error { return cmp.Or(s.mapErr, s.unlisted) }

// Modules lists the loaded ELF files in ascending order.
func (s *Space) Modules() []*Module { return s.modules }

// Module returns the module that holds addr, or nil.
func (s *Space) Module(addr target.Addr) *Module {
	if module := moduleAround(s.modules, addr); module != nil && module.Contains(addr) {
		return module
	}
	return nil
}

// ModuleOfCode returns the module whose own code holds pc, or nil.
func (s *Space) ModuleOfCode(pc target.Addr) *Module {
	if module := s.Module(pc); module != nil && module.HasCode(pc) {
		return module
	}
	return nil
}

// moduleAround returns the innermost module that starts at or before addr and ends after it.
func moduleAround(modules []*Module, addr target.Addr) *Module {
	i := sort.Search(len(modules), func(i int) bool { return modules[i].Start > addr })
	if i == 0 {
		return nil
	}
	module := modules[i-1]
	for module != nil && module.End <= addr {
		module = module.outer
	}
	return module
}

// Mappings lists the address space as of this stop. Listing is slow under gdb,
// so it is put off until a question cannot be answered from the modules.
func (s *Space) Mappings() []target.Mapping {
	if s.mappedAt != s.Mem.Generation() {
		s.mappings, s.mapErr = s.Process.Mappings()
		s.mappedAt = s.Mem.Generation()
	}
	return s.mappings
}

// KeepMappings has the last list hold for the memory's new generation too.
func (s *Space) KeepMappings() { s.mappedAt = s.Mem.Generation() }

// Mapping returns the mapping that holds addr.
func (s *Space) Mapping(addr target.Addr) (target.Mapping, bool) {
	mappings := s.Mappings()
	i := sort.Search(len(mappings), func(i int) bool { return mappings[i].End > addr })
	if i < len(mappings) && mappings[i].Contains(addr) {
		return mappings[i], true
	}
	return target.Mapping{}, false
}

// IsCode reports whether addr is executable.
func (s *Space) IsCode(addr target.Addr) bool {
	if s.ModuleOfCode(addr) != nil {
		return true
	}
	mapping, ok := s.Mapping(addr)
	if mapping.Presumed {
		_, err := s.Mem.Bytes(addr, 1)
		return err == nil
	}
	return ok && mapping.Executable
}

// IsGenerated reports whether addr is executable and belongs to no module.
func (s *Space) IsGenerated(addr target.Addr) bool {
	if s.Module(addr) != nil {
		return false
	}
	mapping, _ := s.Mapping(addr)
	return !mapping.NotInCore && s.IsCode(addr)
}

// HasGeneratedCode reports whether any executable memory belongs to no module.
func (s *Space) HasGeneratedCode() bool {
	return slices.ContainsFunc(s.Mappings(), func(m target.Mapping) bool {
		// The kernel's own pages, such as [vsyscall], lie in the upper half.
		return m.Executable && int64(m.Start) >= 0 && s.Module(m.Start) == nil
	})
}

// Lookup finds a symbol by its raw name. The program's own comes first, as it
// does for the dynamic linker. The module is nil if there is none.
func (s *Space) Lookup(name string) (found Symbol, owner *Module) {
	for _, module := range s.modules {
		if symbol, ok := module.Lookup(name); ok && (owner == nil || module.isProgram()) {
			found, owner = symbol, module
		}
	}
	return found, owner
}
