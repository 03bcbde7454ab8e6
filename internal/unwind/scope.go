package unwind

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
)

// A Scope reads a call's variables when they are wanted. It holds while the process
// stands still, and no longer than the Frame for which the call was made.
type Scope interface {
	Args() []value.Variable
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

func sameVariable(a, b value.Variable) bool {
	return a.Name == b.Name && a.Value.String() == b.Value.String()
}

// ReadScopes replaces each Scope by a Snapshot, and returns the calls. A value that has met
// a read fault is unavailable, whatever its runtime made of it.
func ReadScopes(mem *target.Memory, calls []Call) []Call {
	for i := range calls {
		call := &calls[i]
		if call.Scope == nil {
			continue
		}
		var args Snapshot
		fault := mem.TrackReadFaults(func() { args = call.Args() })
		if call.Scope = nil; len(args) == 0 {
			if !blamesRead(*call) {
				call.DoubtIf(Arguments, fault)
			}
			continue
		}
		for j, arg := range args {
			if _, isRead := arg.Value.(value.Text); isRead {
				continue
			}
			var text string
			if mem.TrackReadFaults(func() { text = arg.Value.String() }) != nil {
				text = value.Unavailable
			}
			args[j].Value = value.Text(text)
		}
		call.Scope = args
	}
	return calls
}
