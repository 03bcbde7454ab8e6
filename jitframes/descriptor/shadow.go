package descriptor

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A shadow is a list of records, each of which stands for a call in a native frame.
type shadow struct {
	rows          *rows
	address, when *formula
	// hosts is the native code that has records, or nil for all.
	hosts *code
	display
}

func (l *loader) loadShadow(n *node) *shadow {
	if n == nil {
		return nil
	}
	l.checkKeys(n, shadowKeys)
	const available = usesThread | usesRow
	s := &shadow{
		rows:    l.loadRows(l.require(n, "rows"), usesThread),
		address: l.integer(n.get("address"), available),
		when:    l.integer(n.get("when"), available),
		display: l.loadDisplay(n, available),
	}
	if hosts := l.loadRanges(n, nil); hosts.gives != 0 {
		s.hosts = hosts
	}
	return s
}

// An interpreter is a runtime that has a shadow stack.
type interpreter struct{ *runtime }

func (in *interpreter) Interprets(pc target.Addr) bool {
	if in.shadow.hosts == nil {
		return true
	}
	_, ok := in.index(in.shadow.hosts).Find(pc)
	return ok
}

// Runs gives a run for each record on the stack. The list may hold those of other threads too.
func (in *interpreter) Runs(thread unwind.Thread, stack unwind.StackRest) (runs []unwind.Run) {
	e, s, regs := in.evaluator, in.shadow, new(target.Registers)
	if thread.Pointer != 0 {
		regs.Set(in.arch.TLS, thread.Pointer)
	}
	isOwnStack := thread.StartedOn(in.space, stack)
	e.reset()
	e.regs = regs
	s.rows.each(e, func(row target.Addr) {
		if !e.holds(s.when) {
			return
		}
		anchor := row
		if s.address != nil {
			anchor = e.word(s.address)
		}
		enter := func() {
			e.reset()
			e.regs = regs
			e.set(slotRow, row)
		}
		if e.err == nil && stack.Contains(anchor) {
			runs = append(runs, unwind.Run{Anchor: anchor, Calls: func(host *unwind.Frame) []unwind.Call {
				if host == nil && !isOwnStack {
					return nil // the stacks of other coroutines may lie in the same mapping
				}
				return []unwind.Call{e.show(s.display, enter)}
			}})
		}
	})
	in.report(s, e.err)
	return runs
}
