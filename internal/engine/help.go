package engine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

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
