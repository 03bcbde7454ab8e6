package descriptor

import (
	"cmp"
	"slices"
	"sort"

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

// A host is a runtime that has a shadow stack.
type host struct {
	*runtime
	// records is by thread pointer, and each list is in the order of addresses.
	records target.Cache[target.Addr, []record]
}

type record struct {
	row, address target.Addr
	depth        int
}

func (h *host) Hosts(pc target.Addr) bool {
	if h.shadow.hosts == nil {
		return true
	}
	_, ok := h.index(h.shadow.hosts).find(pc)
	return ok
}

func (h *host) Hosted(frame *unwind.Frame) []unwind.Call {
	e := h.evaluator
	e.reset()
	e.regs = &frame.Regs
	thread, _ := frame.Regs.Get(h.arch.TLS)
	records := h.records.Get(h.space.Mem, thread, h.readRecords)

	low := frame.SP
	if frame.Interrupted {
		low -= h.arch.RedZone
	}
	from := func(addr target.Addr) int {
		return sort.Search(len(records), func(i int) bool { return records[i].address >= addr })
	}
	within := slices.Clone(records[from(low):from(max(low, frame.CFA))])
	slices.SortFunc(within, func(a, b record) int { return cmp.Compare(a.depth, b.depth) })

	var calls []unwind.Call
	for _, r := range within {
		e.set(slotRow, r.row)
		calls = append(calls, e.show(h.shadow.display))
	}
	return calls
}

func (h *host) readRecords() (records []record) {
	e, s := h.evaluator, h.shadow
	s.rows.each(e, func(row target.Addr) {
		if !e.holds(s.when) {
			return
		}
		r := record{row: row, address: row, depth: len(records)}
		if s.address != nil {
			r.address = e.word(s.address)
		}
		if e.err == nil {
			records = append(records, r)
		}
	})
	h.report(s, e.err)
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.address, b.address) })
	return records
}
