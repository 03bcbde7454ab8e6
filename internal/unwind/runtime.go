package unwind

import (
	"errors"

	"github.com/jitbt/jitbt/internal/target"
)

// A Runtime is one way of making frames, found in one process. It lives across
// stops, so it keeps what it reads from memory in a target.Cache.
type Runtime interface {
	Info() Info
	// Owns reports whether the code at pc (a Frame's LookupPC) is the runtime's.
	// It is asked about every native pc too, so it must be quick. Within a
	// module's text the answer must never change, as gdb remembers it.
	Owns(pc target.Addr) bool
	// Unwind finds the caller of step.Frame. It returns ErrOutermost if there
	// is rightly none, ErrDeclined to let the next way try, and otherwise an
	// error that tells the user why the stack stops at this frame.
	Unwind(step *Step) error
	// Calls lists what an owned frame stands for, innermost first. It is asked
	// only when names are wanted, also after Unwind failed. The result is never
	// changed, so it may be shared between frames.
	Calls(frame *Frame) []Call
}

// Info describes a runtime to the user.
type Info struct {
	Name    string // in lower case, as JSON has it
	Version string
	Module  string // the file that holds it
	// Unsupported says what does not work here and why. The user is told once.
	Unsupported string
	// RoutineSignal names a signal that the runtime takes in normal work, and at which gdb would stop.
	RoutineSignal string
}

var (
	// ErrOutermost ends a complete stack.
	ErrOutermost = errors.New("outermost frame")
	// ErrDeclined means that a way of unwinding has nothing to say about a frame.
	ErrDeclined = errors.New("no unwind information")
)
