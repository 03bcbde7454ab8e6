package engine

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// languageArch is the architecture whose frames the detectors' runtimes know.
var languageArch = target.AMD64

// An untested stands in for a language's runtime on any other architecture. It
// ends a stack at code that may be the runtime's, since a guess there could pass
// over script frames without a sign.
type untested struct {
	space  *object.Space
	module *object.Module
	// identify is all that is asked of the runtime itself.
	identify func() unwind.Info
}

func (u *untested) Info() unwind.Info {
	info := u.identify()
	info.Unsupported = fmt.Sprintf("it is untested on %s, so its frames are not read: interpreted calls are missing, "+
		"and a stack stops at compiled ones", u.space.Arch.Name)
	return info
}

// Owns takes generated code, and what the runtime has compiled ahead of time without unwind tables.
func (u *untested) Owns(pc target.Addr) bool {
	module := u.space.ModuleOfCode(pc)
	if module == nil {
		return u.space.IsGenerated(pc)
	}
	// The linker's stubs have no tables either, but lie outside .text.
	if text, start := module.Section(".text"); text != nil && pc-start >= target.Addr(len(text)) || module.InEHFrame(pc) {
		return false
	}
	return module == u.module || module.HasHaskell()
}

func (u *untested) Unwind(step *unwind.Step) error {
	step.Frame.Via = ""
	return fmt.Errorf("nothing describes the code at %v, and %s is untested on %s", step.Frame.PC, u.identify().Name, u.space.Arch.Name)
}

// Calls is empty, so that symbols and side files name the frame.
func (u *untested) Calls(*unwind.Frame) []unwind.Call { return nil }

func isUntested(runtime unwind.Runtime) bool {
	_, ok := runtime.(*untested)
	return ok
}
