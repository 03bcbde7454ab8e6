package engine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// StackNeedsHelp reports whether the stack that starts at top may have frames that gdb cannot show alone.
func (e *Engine) StackNeedsHelp(thread unwind.Thread, top target.Registers) bool {
	if len(e.found()) == 0 && !e.Space.HasGeneratedCode() {
		return false
	}
	walk, merge := e.Walker.StartThread(thread, top, true), e.Walker.Merge(thread)
	for walk.Next() {
		if frame := walk.Frame(); e.gdbCannotUnwind(frame.LookupPC()) || merge.Calls(frame) != nil {
			return true
		}
	}
	// gdb may get further, as it does past a call that it made itself, and come to generated code there.
	ownsModuleCode := func(runtime unwind.Unwinder) bool { return !runtime.Info().OnlyGenerated }
	return walk.Err() != nil && (e.Space.HasGeneratedCode() || slices.ContainsFunc(unwind.WithRole[unwind.Unwinder](e.found()), ownsModuleCode))
}

// NeedsHelp reports whether gdb may be unable to show a frame at pc alone.
func (e *Engine) NeedsHelp(pc target.Addr) bool {
	return e.gdbCannotUnwind(pc) || e.Walker.Interprets(pc)
}

func (e *Engine) gdbCannotUnwind(pc target.Addr) bool {
	switch e.Walker.Owner(pc) {
	case nil:
		// Code that is compiled for a described runtime often has no CFI, and gdb misreads it.
		return len(e.described) > 0 && e.lacksCFI(pc)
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
