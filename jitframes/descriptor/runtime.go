package descriptor

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A runtime is a descriptor at work in one process.
type runtime struct {
	*description
	space     *object.Space
	evaluator *evaluator
	indexes   target.Cache[indexKey, *index]
	// faults holds why a code or the shadow stack could not be read in full, when last tried.
	faults map[any]string
}

// Attach returns the runtime that the descriptor describes in a process. It is
// also an unwind.Interpreter if the descriptor has a shadow stack.
func (d *Descriptor) Attach(space *object.Space) unwind.Runtime {
	described := d.readings[space.Arch].description
	if err := d.Fits(space.Arch); err != nil {
		return unused{Name: described.name, Module: d.Path, Unsupported: err.Error()}
	}
	r := &runtime{description: described, space: space, evaluator: newEvaluator(described, space), faults: map[any]string{}}
	if r.shadow != nil {
		return &interpreter{runtime: r}
	}
	return r
}

// ClaimsAnonymousCode reports whether the descriptor speaks for generated code wherever that lies.
func (d *Descriptor) ClaimsAnonymousCode(arch *target.Arch) bool {
	return d.Fits(arch) == nil && slices.ContainsFunc(d.readings[arch].description.codes, func(c *code) bool { return c.anonymous })
}

func (r *runtime) Info() unwind.Info {
	faults := slices.Collect(maps.Values(r.faults))
	for name, at := range r.symbols {
		if _, err := r.evaluator.symbols.lookup(name); err != nil {
			faults = append(faults, at.errorf("%w", err).Error())
		}
	}
	slices.Sort(faults)
	return unwind.Info{Name: r.name, Module: r.path, Unsupported: strings.Join(faults, "; ")}
}

// report keeps a failure that no frame can be blamed for, or clears the last.
func (r *runtime) report(part any, err error) {
	// Info lists missing symbols by itself, and a thread without a block has no records.
	if err == nil || errors.Is(err, errNoSymbol) || errors.Is(err, object.ErrNoBlock) {
		delete(r.faults, part)
	} else {
		r.faults[part] = err.Error()
	}
}

func (r *runtime) Owns(pc target.Addr) bool {
	_, ok := r.locate(pc)
	return ok
}

// A visit is what Unwind learnt about a frame.
type visit struct {
	runtime *runtime
	site
	carried []word
	rule    *rule // nil if none matched
	walk    progress
}

func (v *visit) display() display {
	if v.rule == nil {
		return v.code.display
	}
	return v.rule.display.over(v.code.display)
}

// Code implements unwind.CodeFinder.
func (v *visit) Code() unwind.Code { return unwind.Code{Start: v.Start, End: v.End} }

func (v *visit) Calls(frame *unwind.Frame) []unwind.Call {
	e := v.runtime.evaluator
	return []unwind.Call{e.show(v.display(), func() {
		e.enterFrame(frame, v.site)
		e.setCarried(v.carried)
		if frame.CFA != 0 {
			e.set(slotCFA, frame.CFA)
		}
	})}
}
