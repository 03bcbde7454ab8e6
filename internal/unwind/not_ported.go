package unwind

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A NotPorted stands in for a runtime that has no convention for the process's architecture. It ends a
// stack at code that may be the runtime's, since a guess there could pass over script frames without a sign.
type NotPorted struct {
	Space *object.Space
	// Runtime is asked only for its Info.
	Runtime Runtime
	// Compiled reports whether a module may hold code that the runtime has compiled ahead of time.
	Compiled func(*object.Module) bool
}

// Info implements Runtime.
func (n *NotPorted) Info() Info {
	info := n.Runtime.Info()
	info.Unsupported = fmt.Sprintf("it is not supported on %s, so its frames are not read: interpreted calls are missing, "+
		"and a stack stops at compiled ones", n.Space.Arch.Name)
	return info
}

// Owns takes generated code, and what was compiled ahead of time without unwind tables.
func (n *NotPorted) Owns(pc target.Addr) bool {
	module := n.Space.ModuleOfCode(pc)
	if module == nil {
		return n.Space.IsGenerated(pc)
	}
	// The linker's stubs have no tables either, but lie outside .text.
	if text, start := module.Section(".text"); text != nil && pc-start >= target.Addr(len(text)) || module.InEHFrame(pc) {
		return false
	}
	return module.Path == n.Runtime.Info().Module || n.Compiled != nil && n.Compiled(module)
}

// Unwind implements Unwinder.
func (n *NotPorted) Unwind(step *Step) (Activation, error) {
	step.Frame.Via = ""
	return nil, fmt.Errorf("nothing describes the code at %v, and %s is not supported on %s", step.Frame.PC, n.Runtime.Info().Name, n.Space.Arch.Name)
}
