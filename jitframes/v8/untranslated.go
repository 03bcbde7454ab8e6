package v8

import (
	"cmp"
	"slices"
	"sort"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Node has V8 keep a position for every operation in optimised code. An instruction
// with no entry in the table either repeats the entry before it in memory, or is no
// operation of its own: a move between blocks, a jump, a slow path. The thread is
// then still at the last entry that it passed, which may lie anywhere. So only what
// all of those entries agree on is certain.

// maxPositions bounds the entries that are compared.
const maxPositions = 64

// untranslatedCalls lists the calls at pc by the code's position table.
func (r *runtime) untranslatedCalls(c *code, pc addr) siteCalls {
	var positions []sourcePosition
	if lost := r.mem.TrackReadFaults(func() { positions = r.positionsAt(c, pc) }); lost != nil || len(positions) == 0 || len(positions) > maxPositions {
		return siteCalls{unknown: cmp.Or(lost, errNoCodePosition)}
	}
	chains := make([][]positionedCall, len(positions))
	for i, position := range positions {
		var err error
		if chains[i], err = r.positionedCalls(c, position); err != nil {
			return siteCalls{unknown: err}
		}
	}
	return siteCalls{calls: r.agreedCalls(chains)}
}

// agreedCalls returns what is true of each chain of calls, innermost first. The chains
// start with the outermost, and the first is the hint for the rest.
func (r *runtime) agreedCalls(chains [][]positionedCall) (calls []unwind.Call) {
	first := chains[0]
	for depth, here := range first {
		sameLine, sameCallee, inlines := true, true, false
		for _, chain := range chains {
			sameLine = sameLine && chain[depth].Equal(here.Call)
			sameCallee = sameCallee && calleeIn(chain, depth) == calleeIn(first, depth)
			inlines = inlines || calleeIn(chain, depth) != 0
		}
		if sameLine && sameCallee {
			calls = append(calls, here.Call)
			continue
		}
		call, unknown := r.function(here.shared).call(here.Kind), unwind.Line
		if sameLine {
			call, unknown = here.Call, unwind.InlinedCalls
		} else if inlines {
			unknown = unwind.Line | unwind.InlinedCalls
		}
		var nearest []unwind.Call
		for _, inner := range slices.Backward(first[depth:]) {
			nearest = append(nearest, inner.Call)
		}
		if call.Doubt(unknown, nil); !sameLine || len(nearest) > 1 {
			call.Hint(nearest)
		}
		calls = append(calls, call)
		break
	}
	slices.Reverse(calls)
	return calls
}

// calleeIn returns the function that is inlined at a depth of a chain, or zero.
func calleeIn(chain []positionedCall, depth int) addr {
	if depth+1 < len(chain) {
		return chain[depth+1].shared
	}
	return 0
}

// positionsAt lists the positions that the instruction at pc may have, the nearest first.
func (r *runtime) positionsAt(c *code, pc addr) (positions []sourcePosition) {
	body, offset := r.bodySize(c), int(pc-c.start)
	table := r.codes.positions.Get(r.mem, c.start, func() positionTable { return r.codePositions(r.heap().byteArray(c.positions)) })
	table = table[:sort.Search(len(table), func(i int) bool { return table[i].codeOffset >= body })]
	nearest, found := table.at(offset)
	if !found || offset >= body {
		return nil
	}
	entries := make([]addr, len(table))
	for i, entry := range table {
		entries[i] = c.start.Add(int64(entry.codeOffset))
	}
	isEntry := func(pc addr) bool {
		_, found := slices.BinarySearch(entries, pc)
		return found
	}
	if isEntry(pc) {
		return []sourcePosition{nearest}
	}
	flow := r.codes.flows.Get(r.mem, c.start, func() *machine.Flow {
		return machine.For(r.space.Arch, r.mem).ReadFlow(c.start, c.start+addr(body), entries)
	})
	if flow == nil || r.onlyCallsHaveEntries(entries) {
		return nil
	}
	passed := flow.LastMarks(pc, isEntry)
	// The slow paths after the last entry do not repeat it, but belong to the instruction after which they rejoin.
	if last := entries[len(entries)-1]; pc > last {
		if rejoin, _ := machine.For(r.space.Arch, r.mem).OutOfLine(last, pc); rejoin != 0 {
			nearest, found = table.at(int(rejoin-c.start) - 1)
		}
	}
	if !found || passed == nil {
		return nil
	}
	positions = []sourcePosition{nearest}
	for _, entry := range passed {
		if position, _ := table.at(int(entry - c.start)); len(positions) <= maxPositions && !slices.Contains(positions, position) {
			positions = append(positions, position)
		}
	}
	return positions
}

// onlyCallsHaveEntries reports whether each entry but the last covers a call, as when the embedder has not asked for more.
func (r *runtime) onlyCallsHaveEntries(entries []addr) bool {
	for i, pc := range entries[:len(entries)-1] {
		for calls := pc == entries[i+1]; !calls; {
			here := machine.For(r.space.Arch, r.mem).Decode(pc, nil)
			if here.Control == isa.Invalid {
				return true
			} else if pc >= entries[i+1] {
				return false
			}
			pc, calls = here.Next, here.Control == isa.Call
		}
	}
	return true
}

// mayInlineBuiltins reports whether a builtin that V8's traces show, such as forEach, may be running
// within some code. Positions leave those out, but the code refers to each so that it can rebuild its frame.
func (r *runtime) mayInlineBuiltins(c *code) (may bool) {
	const maxLiterals = 1 << 16
	lost := r.mem.TrackReadFaults(func() {
		h := r.heap()
		count := h.length(h.element(c.data, r.layout.code.deoptLiterals))
		may = count > maxLiterals
		for i := 0; i < count && !may && h.Err() == nil; i++ {
			literal := h.literal(c, i)
			may = isObject(literal) && literal.Plausible() && r.typeOf(literal) == r.layout.code.sharedType && r.isBuiltinFunction(literal) && r.isVisible(literal)
		}
	})
	return may || lost != nil
}
