package glibc

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A family is the public functions that wait for one kind of thing.
type family int

const (
	join family = iota
	rwlock
	mutex
	condition
	other
)

var publicNames = [other][]string{
	join: {"pthread_join", "pthread_timedjoin_np", "pthread_clockjoin_np"},
	rwlock: {
		"pthread_rwlock_rdlock", "pthread_rwlock_timedrdlock", "pthread_rwlock_clockrdlock",
		"pthread_rwlock_wrlock", "pthread_rwlock_timedwrlock", "pthread_rwlock_clockwrlock",
	},
	mutex:     {"pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_clocklock"},
	condition: {"pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait"},
}

// maxFunction is far above the size of any of these.
const maxFunction = 16 << 10

type span struct{ start, end addr }

type spans []span

func (s spans) has(pc addr) bool {
	return slices.ContainsFunc(s, func(s span) bool { return s.start <= pc && pc < s.end })
}

// functions says where one glibc has the code that waits.
type functions struct {
	module   *object.Module
	families [other]spans
	// lockWait holds what pthread_mutex_lock calls, of which only __lll_lock_wait waits.
	lockWait spans
}

func (l *Locks) functionsOf(module *object.Module) *functions {
	found, known := l.functions[module]
	if !known && module != nil {
		if l.space.Mem.TrackReadFaults(func() { found = findFunctions(machine.For(l.space.Arch, l.space.Mem), module) }) == nil {
			l.functions[module] = found
		}
	}
	return found
}

func findFunctions(code machine.Code, module *object.Module) *functions {
	// Other C libraries have the public names, and other locks. Up to 2.33 all this is in libpthread.
	_, isNew := module.Lookup("__lll_lock_wait_private")
	if _, isOld := module.Lookup("__pthread_register_cancel"); !isNew && !isOld {
		return nil
	}
	f := &functions{module: module}
	for kind, names := range publicNames {
		for _, name := range names {
			symbol, found := module.Lookup(name)
			if !found {
				continue
			}
			// Many end in a jump to a function with no name, and so leave no frame.
			own := span{symbol.Addr, symbol.Addr + addr(min(symbol.Size, maxFunction))}
			jumps, calls := f.targets(code, own)
			f.families[kind] = append(append(f.families[kind], own), jumps...)
			if name == "pthread_mutex_lock" {
				f.lockWait = calls
			} else if family(kind) == condition {
				// The name may be that of an old version, which calls the present one.
				f.families[kind] = append(f.families[kind], calls...)
			}
		}
	}
	return f
}

// targets lists the functions to whose start a function jumps, and those that it calls.
func (f *functions) targets(code machine.Code, from span) (jumps, calls spans) {
	var in isa.Instruction
	for pc := from.start; pc < from.end; pc = in.Next {
		if in = code.Decode(pc, in.Changes[:0]); in.Next <= pc {
			break
		}
		to, list := in.JumpTarget(), &jumps
		if in.Control == isa.Call && in.To.IsConstant() {
			to, list = addr(in.To.Offset), &calls
		}
		if to == 0 || from.start <= to && to < from.end {
			continue
		}
		if entry, err := f.module.FrameEntry(to); err == nil && addr(entry.Start)+f.module.Bias == to {
			*list = append(*list, span{to, addr(entry.End) + f.module.Bias})
		}
	}
	return jumps, calls
}

// called returns the family of the function in which a thread waits.
func (f *functions) called(frames []unwind.Frame) family {
	found := other
	for i := range frames {
		pc := frames[i].LookupPC()
		if !f.module.Contains(pc) || frames[i].Signal || i == maxDepth {
			break
		}
		for kind := join; kind < found; kind++ {
			if f.families[kind].has(pc) {
				found = kind
			}
		}
	}
	return found
}

// maxDepth is more frames than lie between a public function and the kernel. In a static program, its own follow.
const maxDepth = 6
