package engine

import (
	"errors"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/descriptor"
	"github.com/jitbt/jitbt/jitframes/registered"
)

// A registry is what a program has told its copy of libjitbt.
type registry struct {
	registered.Registry
	// changes is the count at which the descriptors were read.
	changes     uint64
	descriptors []*descriptor.Descriptor
	problem     error
}

// update reads the descriptors if they have changed, and reports whether they have.
func (g *registry) update(mem *target.Memory) bool {
	changes := g.DescriptorChanges(mem)
	if changes == g.changes {
		return false
	}
	texts, err := g.Descriptors(mem)
	g.changes, g.descriptors, g.problem = changes, nil, err
	for _, text := range texts {
		parsed, err := descriptor.Parse(text.Name, text.Data)
		if g.problem = errors.Join(g.problem, err); err == nil {
			g.descriptors = append(g.descriptors, parsed)
		}
	}
	return true
}

// Invalidate says that the process has run. It drops what was read from memory,
// and takes note of descriptors that the program has loaded.
func (e *Engine) Invalidate() {
	e.Space.Mem.Invalidate()
	e.updateRegistries()
}

// Reload is Invalidate, but ends any rehearsal.
func (e *Engine) Reload(process target.PageReader) {
	e.Space.Mem.Reload(process)
	e.updateRegistries()
}

func (e *Engine) updateRegistries() {
	changed := false
	for _, registry := range e.registries {
		changed = registry.update(e.Space.Mem) || changed
	}
	if changed {
		e.detect()
	}
}

// MayLoadDescriptors reports whether the program can describe more of its code as it runs.
func (e *Engine) MayLoadDescriptors() bool { return len(e.registries) > 0 }

// givenName returns the call that the program has named for pc, or nil.
func (e *Engine) givenName(pc target.Addr) []unwind.Call {
	for _, registry := range e.registries {
		if call, ok := registry.Name(e.Space.Mem, pc); ok {
			return []unwind.Call{call}
		}
	}
	return nil
}
