package v8

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"sort"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// An inlining id is the index of a record with the call's own position and then
// the callee's literal.
const (
	inliningRecordSize = 16
	inliningLiteral    = 8
	// maxInliningDepth is far above V8's own limit.
	maxInliningDepth = 256
)

var errBadInlining = errors.New("the table of inlined calls makes no sense")

// hasPositions reports whether code has a position table. Maglev's may have none.
func (r *runtime) hasPositions(c *code) bool { return r.heap().length(c.positions) > 0 }

// positionedCalls lists the calls at pc by the code's position table.
func (r *runtime) positionedCalls(c *code, pc addr) (calls []unwind.Call, err error) {
	position, err := r.positionInCode(c, int(pc-c.start))
	if err != nil {
		return nil, err
	}
	h := r.heap()
	for position.inliningID() >= 0 {
		records, at := h.byteArray(h.element(c.data, r.layout.code.deoptInlining)), position.inliningID()*inliningRecordSize
		if at+inliningRecordSize > len(records) || len(calls) > maxInliningDepth {
			return nil, errBadInlining
		}
		// A function that is inlined into itself has no literal.
		shared, _ := r.codeFunction(c)
		if index := int32(binary.LittleEndian.Uint32(records[at+inliningLiteral:])); index >= 0 {
			shared = h.sharedLiteral(c, int(index))
		}
		calls = append(calls, r.positionedCall(c, shared, position))
		position = sourcePosition(binary.LittleEndian.Uint64(records[at:]))
	}
	if h.Err() != nil {
		return nil, h.Err()
	}
	shared, ok := r.codeFunction(c)
	if !ok {
		return nil, errNoCodePosition
	}
	return append(calls, r.positionedCall(c, shared, position)), nil
}

// positionedCall distrusts Maglev where it gives the position of a loop. Once it has
// peeled off a loop's first round, it gives that position to all the rest of the body.
func (r *runtime) positionedCall(c *code, shared addr, position sourcePosition) unwind.Call {
	call := r.callAt(shared, string(c.kind), position.scriptOffset())
	if c.kind == maglevCode && call.Line > 0 && r.startsLoop(r.function(shared).script, position.scriptOffset()) {
		call.AddUnknown("line", fmt.Errorf("it is in the loop that starts on line %d", call.Line))
		call.Line = 0
	}
	return call
}

var loopKeyword = regexp.MustCompile(`^(for|while|do)[^\w$]`)

func (r *runtime) startsLoop(s *script, offset int) bool {
	decode := target.Latin1
	if s.source.width == 2 {
		decode = target.UTF16
	}
	return loopKeyword.MatchString(decode(r.heap().chars(s.source, offset, len("while("))))
}

// positionInCode finds the position of an instruction. The slow paths after a
// function's body have no entries, and the body's last would be wrong for them,
// so they take that of the instruction after which they rejoin it.
func (r *runtime) positionInCode(c *code, offset int) (sourcePosition, error) {
	h, body := r.heap(), r.bodySize(c)
	table := r.codes.positions.Get(r.mem, c.start, func() positionTable { return r.codePositions(h.byteArray(c.positions)) })
	inBody := sort.Search(len(table), func(i int) bool { return table[i].codeOffset >= body })
	if inBody > 0 && offset < body && offset >= table[inBody-1].codeOffset {
		last := c.start + addr(max(table[inBody-1].codeOffset, 0))
		if rejoin, out := machine.OutOfLine(r.mem, last, c.start+addr(offset)); out {
			offset = int(rejoin-c.start) - 1
		}
	}
	position, ok := table.at(offset)
	if !ok || offset >= body {
		return 0, errNoCodePosition
	}
	return position, nil
}
