package engine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/descriptor"
	"github.com/jitbt/jitbt/jitframes/ghc"
	"github.com/jitbt/jitbt/jitframes/guess"
	"github.com/jitbt/jitbt/jitframes/hotspot"
	"github.com/jitbt/jitbt/jitframes/registered"
	"github.com/jitbt/jitbt/jitframes/spidermonkey"
	"github.com/jitbt/jitbt/jitframes/v8"
)

// detectors recognise a language's runtime in a module, or return nil. The first
// to find one spares the others a search of the module's constants.
var detectors = []func(*object.Space, *object.Module) unwind.Runtime{
	hotspot.Detect,
	v8.Detect,
	spidermonkey.Detect,
	ghc.Detect,
}

// A module with this many times more constants than code is a library of data,
// such as ICU's, which is slow to search.
const dataLibraryRatio = 1000

// findings are what one module holds.
type findings struct {
	descriptors []*descriptor.Descriptor
	// problem says what is wrong with an embedded descriptor, or with the registry.
	problem  error
	registry *registry // nil unless the module is libjitbt
	runtimes []unwind.Runtime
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
	for _, detect := range []func(*object.Space, *object.Module) unwind.Runtime{detectLanguage, registered.DetectStackMaps} {
		if runtime := detect(space, module); runtime != nil {
			found.runtimes = append(found.runtimes, runtime)
		}
	}
	return found
}

func detectLanguage(space *object.Space, module *object.Module) unwind.Runtime {
	if text, _ := module.Section(".text"); text != nil && len(module.Constants())/dataLibraryRatio > len(text) {
		return nil
	}
	for _, detect := range detectors {
		switch runtime := detect(space, module); {
		case runtime == nil:
		case space.Arch != languageArch:
			return &untested{space, module, runtime.Info}
		default:
			return runtime
		}
	}
	return nil
}

// detect lists the runtimes in the order in which they are asked about a pc.
func (e *Engine) detect() {
	detected := map[*object.Module]*findings{}
	var loaded, embedded []*descriptor.Descriptor
	e.registries = nil
	var described, recognised []unwind.Runtime
	for _, module := range e.Space.Modules() {
		found := e.detected[module]
		if found == nil {
			found = examine(e.Space, module)
		}
		detected[module] = found
		embedded, recognised = append(embedded, found.descriptors...), append(recognised, found.runtimes...)
		if found.registry != nil {
			e.registries, loaded = append(e.registries, found.registry), append(loaded, found.registry.descriptors...)
		}
	}
	for _, description := range slices.Concat(e.options.Descriptors, loaded, embedded) {
		described = append(described, description.Attach(e.Space))
	}
	e.detected, e.described, e.recognised = detected, described, recognised
	e.guesser = guess.New(e.Space, !e.options.NoGuess)
	// An untested runtime yields to registered code, and takes the place of guesses.
	tested := slices.DeleteFunc(slices.Clone(recognised), isUntested)
	others := slices.DeleteFunc(slices.Clone(recognised), func(runtime unwind.Runtime) bool { return !isUntested(runtime) })
	e.Walker.Runtimes = slices.Concat(described, tested, []unwind.Runtime{e.registered}, others, []unwind.Runtime{e.guesser})
	e.records = map[target.Addr]record{}
}

// found lists the runtimes that are particular to this process.
func (e *Engine) found() []unwind.Runtime { return slices.Concat(e.described, e.recognised) }
