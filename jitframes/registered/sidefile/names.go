// Package sidefile names generated code from the files that JITs write for
// perf. They give no way to unwind it.
//
// A perf map, /tmp/perf-PID.map, is text: a line for each piece of code, with
// its address, its size and its name. A jitdump, jit-PID.dump, is a header and
// then records: a function was loaded, with its name and a copy of its code; it
// has these source lines; it has moved. Its writer maps a page of it, so that
// perf sees the path.
//
// Both only grow, and neither says that code was freed, so the last word on an
// address holds. Both outlive their process, so a file's name is no proof that
// it is about this one. And anyone can write to /tmp. So a file that the user has not
// named must show whose it is (owner.go), and when it was written (age.go).
package sidefile

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Files lists the side files that the user has named, and the execs that have been seen.
type Files struct {
	PerfMaps, Jitdumps []string
	// Execs has the latest first.
	Execs []Exec
}

// Check fails unless each file can be read and starts as one of its kind.
func (f Files) Check() error {
	for _, s := range f.sources() {
		if err := s.check(); err != nil {
			return fmt.Errorf("cannot use the %v: %w", s, err)
		}
	}
	return nil
}

func (f Files) sources() []*source {
	var sources []*source
	for _, path := range f.PerfMaps {
		sources = append(sources, &source{format: perfMapFormat, name: path, location: location{path: path}, origin: named})
	}
	for _, path := range f.Jitdumps {
		sources = append(sources, &source{format: jitdumpFormat, name: path, location: location{path: path}, origin: named})
	}
	return sources
}

// Names names the generated code of one process. It reads nothing until asked.
type Names struct {
	space *object.Space
	// Of two sources that know an address, the later wins, and a named one over a found one.
	found, named []*source
	program      program
	// passedOver says which files were seen and not taken, and why.
	passedOver []string

	readAt target.Memo[bool]
	calls  target.Cache[target.Addr, []unwind.Call]
}

// New returns the names in files, and in those that the process is found to have.
func New(space *object.Space, files Files) *Names {
	return &Names{space: space, named: files.sources(), program: program{space: space, execs: files.Execs}}
}

func (n *Names) sources() []*source { return slices.Concat(n.found, n.named) }

// Prepare reads what the files hold so far, so that a live process need not
// stand still for that.
func (n *Names) Prepare() {
	n.program.Identity = target.IdentityOf(n.space.Process)
	n.find()
	for _, s := range n.sources() {
		s.update(&n.program)
		s.checkHeader(&n.program)
	}
}

// catchUp reads on, once for each stop.
func (n *Names) catchUp() {
	n.readAt.Get(n.space.Mem, func() bool {
		_ = n.space.Mem.Probe(n.Prepare) // a file that cannot be dated has its own warning
		return true
	})
}

// Name returns the call that the code at pc (a Frame's LookupPC) stands for, or nil.
func (n *Names) Name(pc target.Addr) []unwind.Call {
	return n.calls.Get(n.space.Mem, pc, func() []unwind.Call {
		n.catchUp()
		for _, s := range slices.Backward(n.sources()) {
			if call, ok := s.lookup(pc, n.program.Identity, n.space.Mem); ok {
				call.Function = object.Demangle(call.Function)
				return []unwind.Call{call}
			}
		}
		return nil
	})
}

// Code returns the bounds of what Name names.
func (n *Names) Code(pc target.Addr) unwind.Code {
	n.catchUp()
	for _, s := range slices.Backward(n.sources()) {
		if _, ok := s.lookup(pc, n.program.Identity, n.space.Mem); ok {
			found, _ := s.table.lookup(pc)
			return unwind.Code{Start: found.start, End: found.end}
		}
	}
	return unwind.Code{}
}

// Status reads the files, and gives a line for each that is in use and for each warning.
func (n *Names) Status() []string {
	n.catchUp()
	var lines []string
	for _, s := range n.sources() {
		if s.table != nil {
			lines = append(lines, fmt.Sprintf("Names: %d from the %v", s.table.count(), s))
		}
	}
	for _, warning := range n.Warnings() {
		lines = append(lines, "Warning: "+warning)
	}
	return lines
}

// Warnings lists, one sentence each, what may have cost the names asked for so far.
func (n *Names) Warnings() []string {
	warnings := slices.Clone(n.passedOver)
	for _, s := range n.sources() {
		warnings = append(warnings, s.warnings()...)
	}
	return warnings
}
