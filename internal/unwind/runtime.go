package unwind

import (
	"errors"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A Runtime is one way of making calls, found in one process. It takes the roles
// that it needs: Unwinder, Interpreter, and those in roles.go. It lives across
// stops, so it keeps what it reads from memory in a target.Cache.
type Runtime interface {
	Info() Info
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
	// OnlyGenerated means that, as an Unwinder, it owns no code of a module.
	OnlyGenerated bool
}

// WithRole returns those of the runtimes that have a role.
func WithRole[Role any, R Runtime](runtimes []R) (found []Role) {
	for _, runtime := range runtimes {
		if role, ok := any(runtime).(Role); ok {
			found = append(found, role)
		}
	}
	return found
}

// An Unwinder is a Runtime that makes machine frames.
type Unwinder interface {
	Runtime
	// Owns reports whether the code at pc (a Frame's LookupPC) is the runtime's.
	// It is asked about every native pc too, so it must be quick. Within a
	// module's text the answer must never change, as gdb remembers it.
	Owns(pc target.Addr) bool
	// Unwind finds the caller of step.Frame. It returns ErrOutermost if there
	// is rightly none, ErrDeclined to let the next way try, and otherwise an
	// error that tells the user why the stack stops at this frame. The Activation
	// counts even then. If it is nil, symbols and side files name the frame.
	Unwind(step *Step) (Activation, error)
}

// An Activation is what an Unwinder has learnt about one frame. The unwinder's
// next step in the same walk gets it back as Step.Inner.
type Activation interface {
	// Calls lists what the frame stands for, innermost first. It is asked only when
	// names are wanted. Frames may share a result that has no Scope, as nothing else in it is changed.
	Calls(frame *Frame) []Call
}

var (
	// ErrOutermost ends a complete stack.
	ErrOutermost = errors.New("outermost frame")
	// ErrDeclined means that a way of unwinding has nothing to say about a frame.
	ErrDeclined = errors.New("no unwind information")
)

// A Detector recognises a runtime by content, never by a file's name.
type Detector struct {
	// Symbol is one that the runtime defines. Mark is text among its constants, for
	// builds that hide their symbols, or empty if none can.
	Symbol, Mark string
	// Section is one that only the runtime's modules have. A module without section headers may be one too.
	Section string
	// MinCode is less code than any build has, which spares smaller modules the search.
	MinCode int
	// Detect is asked about each module that has any of those. It returns nil if it finds no runtime after all.
	Detect func(*object.Space, *object.Module) Runtime
	// SwitchCalls is asked about each of gdb's files, before there is a process. It lists the return addresses
	// of the calls whose callee may run on another stack, where the frames must keep their true ids.
	SwitchCalls func(*object.File) []target.Addr
}
