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
		if runtime := detect(space, module); runtime != nil && space.Arch != languageArch {
			return &untested{space, module, runtime.Info}
		} else if runtime != nil {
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
	e.guesser = guess.New(e.Walker, !e.options.NoGuess)
	// An untested runtime yields to registered code, and takes the place of guesses.
	tested, last := slices.DeleteFunc(slices.Clone(recognised), isUntested), []unwind.Runtime{e.registered}
	for _, runtime := range recognised {
		if isUntested(runtime) {
			last = append(last, runtime)
		}
	}
	e.Walker.Runtimes = slices.Concat(described, tested, last, []unwind.Runtime{e.guesser})
	e.records = map[target.Addr]record{}
}

// StackNeedsHelp reports whether the stack that starts at top may have frames
// that gdb cannot show alone. It walks only where the process leaves that open:
// executable memory may be no more than a stack, and a descriptor may not apply.
func (e *Engine) StackNeedsHelp(top target.Registers) bool {
	works := func(runtime unwind.Runtime) bool { return runtime.Info().Unsupported == "" }
	if slices.ContainsFunc(e.recognised, works) {
		return true
	}
	if len(e.found()) == 0 && !e.Space.HasGeneratedCode() {
		return false
	}
	walk := e.Walker.Start(top, true)
	for walk.Next() {
		if e.NeedsHelp(walk.Frame().LookupPC()) {
			return true
		}
	}
	// gdb may get further, as it does past a call that it made itself.
	return walk.Err() != nil
}

// NeedsHelp reports whether gdb cannot show a frame at pc alone.
func (e *Engine) NeedsHelp(pc target.Addr) bool {
	switch e.Walker.Owner(pc) {
	case nil:
		// Code that is compiled for a described runtime often has no CFI, and gdb misreads it.
		return e.Walker.Hosts(pc) || len(e.described) > 0 && e.lacksCFI(pc)
	case e.registered, e.guesser:
		return !e.registered.KnownToGDB(pc) || e.givenName(pc) != nil
	}
	return true
}

func (e *Engine) lacksCFI(pc target.Addr) bool {
	module := e.Space.Module(pc)
	if module == nil {
		return false
	}
	_, err := module.FrameEntry(pc)
	return err != nil
}
