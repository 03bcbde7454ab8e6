package engine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/descriptor"
	"github.com/jitbt/jitbt/jitframes/guess"
	"github.com/jitbt/jitbt/jitframes/registered"
)

// findings are what one module holds.
type findings struct {
	descriptors []*descriptor.Descriptor
	// problem says what is wrong with an embedded descriptor, or with the registry.
	problem   error
	registry  *registry // nil unless the module is libjitbt
	languages []unwind.Runtime
	stackMaps unwind.Runtime // may be nil
}

func examine(space *object.Space, module *object.Module) *findings {
	found := new(findings)
	found.descriptors, found.problem = descriptor.Embedded(module)
	if addr, err := registered.FindRegistry(space.Mem, module); err != nil {
		found.problem = err
	} else if addr != 0 {
		found.registry = &registry{Registry: addr}
		found.registry.update(space.Mem)
		return found // its constants hold the very marks by which runtimes are known
	}
	found.languages, found.stackMaps = detectLanguages(space, module), registered.DetectStackMaps(space, module)
	return found
}

// detect lists the runtimes in the order in which they are asked about a pc.
func (e *Engine) detect() {
	detected := map[*object.Module]*findings{}
	var registeredByProgram, embedded []*descriptor.Descriptor
	var languages, notPorted, stackMaps []unwind.Runtime
	e.registries = nil
	for _, module := range e.Space.Modules() {
		found := e.detected[module]
		if found == nil {
			found = examine(e.Space, module)
		}
		detected[module], embedded = found, append(embedded, found.descriptors...)
		for _, language := range found.languages {
			if _, ok := language.(*unwind.NotPorted); ok {
				notPorted = append(notPorted, language)
			} else {
				languages = append(languages, language)
			}
		}
		if found.stackMaps != nil {
			stackMaps = append(stackMaps, found.stackMaps)
		}
		if found.registry != nil {
			e.registries, registeredByProgram = append(e.registries, found.registry), append(registeredByProgram, found.registry.descriptors...)
		}
	}
	var loaded, bounded, anonymous []unwind.Runtime
	for _, description := range e.options.Descriptors {
		loaded = append(loaded, description.Attach(e.Space))
	}
	for _, description := range slices.Concat(registeredByProgram, embedded) {
		if description.ClaimsAnonymousCode(e.Space.Arch) {
			anonymous = append(anonymous, description.Attach(e.Space))
		} else {
			bounded = append(bounded, description.Attach(e.Space))
		}
	}
	e.detected, e.guesser = detected, guess.New(e.Space, !e.options.NoGuess)
	e.described, e.recognised = slices.Concat(loaded, bounded, anonymous), slices.Concat(languages, notPorted, stackMaps)
	// Only the user may overrule a language's runtime: a library cannot know what else is in the
	// process. Those that claim all generated code come after those that know which is theirs.
	all := slices.Concat(loaded, languages, bounded, stackMaps, []unwind.Runtime{e.registered}, notPorted, anonymous, []unwind.Runtime{e.guesser})
	e.Walker.Unwinders, e.Walker.Interpreters = unwind.WithRole[unwind.Unwinder](all), unwind.WithRole[unwind.Interpreter](all)
	e.records = map[target.Addr]record{}
}

// found lists the runtimes that are particular to this process.
func (e *Engine) found() []unwind.Runtime { return slices.Concat(e.described, e.recognised) }
