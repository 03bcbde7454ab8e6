package code

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

// Node has V8 keep a position for every operation in optimised code. An instruction
// with no entry in the table either repeats the entry before it in memory, or is no
// operation of its own: a move between blocks, a jump, a slow path. The thread is
// then still at the last entry that it passed, which may lie anywhere. So only what
// all of those entries agree on is certain.

const (
	// An inlining id is the index of a record with the call's own position and then the callee's literal.
	inliningRecordSize, inliningLiteral = 16, 8
	// MaxInliningDepth is far above V8's own limit.
	MaxInliningDepth = 256
	// maxPositions bounds the entries that are compared.
	maxPositions = 64
)

// ErrBadInlining means that the records of inlined calls are damaged.
var ErrBadInlining = errors.New("the table of inlined calls makes no sense")

// A positionedCall is a call that a position stands for.
type positionedCall struct {
	unwind.Call
	function *heap.Function
}

// positionedSite lists the calls at pc by the code's position table.
func (x *Index) positionedSite(c *Code, pc addr) Site {
	var positions []Position
	if fault := x.mem.Probe(func() { positions = x.positionsAt(c, pc) }); fault != nil || len(positions) == 0 || len(positions) > maxPositions {
		return Site{Err: cmp.Or(fault, ErrNoPosition)}
	}
	chains := make([][]positionedCall, len(positions))
	for i, position := range positions {
		var err error
		if chains[i], err = x.positionedCalls(c, position); err != nil {
			return Site{Err: err}
		}
	}
	return Site{Calls: agreedCalls(chains)}
}

// positionedCalls lists the calls at a position in some code, outermost first.
func (x *Index) positionedCalls(c *Code, position Position) (calls []positionedCall, err error) {
	own, err := x.Function(c)
	if err != nil || position.ScriptOffset() < 0 && position.InliningID() < 0 {
		return nil, cmp.Or(err, ErrNoPosition)
	}
	r := x.heap.Reader()
	for position.InliningID() >= 0 {
		records, at := r.ByteArray(r.Element(c.data, r.Get(x.layout.Deopt.Inlining))), position.InliningID()*inliningRecordSize
		if at+inliningRecordSize > len(records) || len(calls) > MaxInliningDepth {
			return nil, cmp.Or(r.Err(), ErrBadInlining)
		}
		// A function that is inlined into itself has no literal.
		shared := own
		if index := int32(binary.LittleEndian.Uint32(records[at+inliningLiteral:])); index >= 0 {
			shared = x.functionLiteral(r, c, int(index))
		}
		calls = append(calls, x.positionedCall(c, shared, position))
		position = Position(binary.LittleEndian.Uint64(records[at:]))
	}
	calls = append(calls, x.positionedCall(c, own, position))
	slices.Reverse(calls)
	return calls, r.Err()
}

// positionedCall distrusts Maglev where it gives the position of a loop. Once it has
// peeled off a loop's first round, it gives that position to all the rest of the body.
func (x *Index) positionedCall(c *Code, shared addr, position Position) positionedCall {
	f := x.heap.Function(shared)
	call := f.CallAt(c.Kind, position.place())
	if c.Kind == Maglev && call.Line > 0 && f.Script.StartsLoop(position.ScriptOffset()) {
		call.Doubt(unwind.Line, fmt.Errorf("it is in the loop that starts on line %d", call.Line))
		call.Line, call.Column, call.OnLongLine = 0, 0, false
	}
	return positionedCall{call, f}
}

// agreedCalls returns what is true of each chain of calls, innermost first. The chains
// start with the outermost, and the first is the hint for the rest.
func agreedCalls(chains [][]positionedCall) (calls []unwind.Call) {
	first := chains[0]
	for depth, here := range first {
		sameLine, sameCallee, inlines := true, true, false
		for _, chain := range chains {
			other := chain[depth].Call
			if other.Column != here.Column {
				here.Column, other.Column = 0, 0 // the line may still be certain
			}
			sameLine = sameLine && other.Equal(here.Call)
			sameCallee = sameCallee && calleeIn(chain, depth) == calleeIn(first, depth)
			inlines = inlines || calleeIn(chain, depth) != nil
		}
		if sameLine && sameCallee {
			calls = append(calls, here.Call)
			continue
		}
		call, unknown := here.function.Call(here.Kind), unwind.Line
		if sameLine {
			call, unknown = here.Call, unwind.InlinedCalls
		} else if inlines {
			unknown |= unwind.InlinedCalls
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

// calleeIn returns the function that is inlined at a depth of a chain, or nil.
func calleeIn(chain []positionedCall, depth int) *heap.Function {
	if depth+1 < len(chain) {
		return chain[depth+1].function
	}
	return nil
}

// positionsAt lists the positions that the instruction at pc may have, the nearest first.
func (x *Index) positionsAt(c *Code, pc addr) (positions []Position) {
	body, offset := x.bodySize(c), int(pc-c.Start)
	table := x.positions.Get(x.mem, c.Start, func() PositionTable { return x.Positions(x.heap.Reader().ByteArray(c.positions)) })
	table = table[:sort.Search(len(table), func(i int) bool { return table[i].codeOffset >= body })]
	nearest, found := table.At(offset)
	if !found || offset >= body {
		return nil
	}
	entries := make([]addr, len(table))
	for i, entry := range table {
		entries[i] = c.Start.Add(int64(entry.codeOffset))
	}
	isEntry := func(pc addr) bool { return table.Has(int(pc - c.Start)) }
	if isEntry(pc) {
		return []Position{nearest}
	}
	flow := x.flows.Get(x.mem, c.Start, func() *machine.Flow {
		return x.builtins.Instructions.ReadFlow(c.Start, c.Start+addr(body), entries)
	})
	if flow == nil || x.onlyCallsHaveEntries(entries) {
		return nil
	}
	passed := flow.LastMarks(pc, isEntry)
	// The slow paths after the last entry do not repeat it, but belong to the instruction after which they rejoin.
	if last := entries[len(entries)-1]; pc > last {
		if rejoin, _ := x.builtins.Instructions.OutOfLine(last, pc); rejoin != 0 {
			nearest, found = table.At(int(rejoin-c.Start) - 1)
		}
	}
	if !found || passed == nil {
		return nil
	}
	positions = []Position{nearest}
	for _, entry := range passed {
		if position, _ := table.At(int(entry - c.Start)); len(positions) <= maxPositions && !slices.Contains(positions, position) {
			positions = append(positions, position)
		}
	}
	return positions
}

// onlyCallsHaveEntries reports whether each entry but the last covers a call, as when the embedder has not asked for more.
func (x *Index) onlyCallsHaveEntries(entries []addr) bool {
	for i, pc := range entries[:len(entries)-1] {
		for calls := pc == entries[i+1]; !calls; {
			here := x.builtins.Instructions.Decode(pc, nil)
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
