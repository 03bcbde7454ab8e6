package unwind

import (
	"errors"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
)

// A Scope reads a call's variables when they are wanted. It holds while the process
// stands still, and no longer than the Frame for which the call was made.
type Scope interface {
	Args() []value.Variable
}

// A LocalScope is a Scope that knows the call's other variables too.
type LocalScope interface {
	Scope
	// Locals lists those that are in scope where the call stands, innermost first, and then those that its
	// function has captured. One with the name of an argument hides that, so it leaves out a
	// captured variable that an argument hides. An error says in a few words why some or all are missing.
	Locals() ([]value.Variable, error)
}

// An OuterScope is a Scope whose call sees variables that are not listed with it, such as its module's.
type OuterScope interface {
	Scope
	// Lookup finds one whose name no argument or local has. It returns nil if there is none.
	Lookup(name string) (value.Value, error)
}

// ScopeFunc is a Scope whose arguments a function lists.
type ScopeFunc func() []value.Variable

func (f ScopeFunc) Args() []value.Variable { return f() }

// Snapshot is a Scope that has been read, and so holds for ever.
type Snapshot []value.Variable

func (s Snapshot) Args() []value.Variable { return s }

// Args lists the call's arguments.
func (c *Call) Args() []value.Variable {
	if c.Scope == nil {
		return nil
	}
	return c.Scope.Args()
}

// Locals lists the call's other variables, as LocalScope does.
func (c *Call) Locals(mem *target.Memory) (locals []value.Variable, err error) {
	scope, ok := c.Scope.(LocalScope)
	if !ok {
		return nil, ErrNoLocals
	}
	if fault := mem.TrackReadFaults(func() { locals, err = scope.Locals() }); fault != nil {
		return nil, fault
	}
	return locals, err
}

// Lookup finds a variable that is not listed, as OuterScope does.
func (c *Call) Lookup(mem *target.Memory, name string) (found value.Value, err error) {
	if scope, ok := c.Scope.(OuterScope); ok {
		if fault := mem.TrackReadFaults(func() { found, err = scope.Lookup(name) }); fault != nil {
			return nil, fault
		}
	}
	return found, err
}

// ErrNoLocals is for a call whose runtime does not tell them.
var ErrNoLocals = errors.New("not supported for this frame")

// A fullSnapshot has a call's locals too.
type fullSnapshot struct {
	Snapshot
	locals []value.Variable
}

// ReadLocals lists the locals that ReadVariables has read.
func (c *Call) ReadLocals() []value.Variable {
	full, _ := c.Scope.(fullSnapshot)
	return full.locals
}

func sameVariable(a, b value.Variable) bool {
	return a.Name == b.Name && a.Value.String() == b.Value.String()
}

// ReadScopes replaces each Scope by a Snapshot of the arguments, and returns the calls.
func ReadScopes(mem *target.Memory, calls []Call) []Call {
	show := func(v value.Value) string { return value.Short(mem, v) }
	for i := range calls {
		if call := &calls[i]; call.Scope != nil {
			args := call.readArgs(mem, show)
			if call.Scope = nil; len(args) > 0 {
				call.Scope = args
			}
		}
	}
	return calls
}

// ReadVariables is ReadScopes for the locals too, and with one level of each object's parts.
func ReadVariables(mem *target.Memory, calls []Call) []Call {
	show := value.Printer{Mem: mem, Elements: 20, Chars: 200, Depth: 1}.Print
	for i := range calls {
		if call := &calls[i]; call.Scope != nil {
			args := call.readArgs(mem, show)
			locals, err := call.Locals(mem)
			call.DoubtIf(Locals, err)
			call.Scope = fullSnapshot{args, read(locals, show)}
		}
	}
	return calls
}

func (c *Call) readArgs(mem *target.Memory, show func(value.Value) string) (args Snapshot) {
	if fault := mem.TrackReadFaults(func() { args = c.Args() }); len(args) == 0 && !blamesRead(*c) {
		c.DoubtIf(Arguments, fault)
	}
	return read(args, show)
}

// read replaces each value by its text.
func read(variables []value.Variable, show func(value.Value) string) []value.Variable {
	for i, variable := range variables {
		variables[i].Name = value.Shorten(variable.Name)
		if _, isRead := variable.Value.(value.Text); !isRead {
			variables[i].Value = value.Text(show(variable.Value))
		}
	}
	return variables
}
