package v8

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"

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

// A positionedCall is a call that a position stands for, with its SharedFunctionInfo.
type positionedCall struct {
	unwind.Call
	shared addr
}

// positionedCalls lists the calls at a position in some code, outermost first.
func (r *runtime) positionedCalls(c *code, position sourcePosition) (calls []positionedCall, err error) {
	if position.scriptOffset() < 0 && position.inliningID() < 0 {
		return nil, errNoCodePosition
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
	calls = append(calls, r.positionedCall(c, shared, position))
	slices.Reverse(calls)
	return calls, nil
}

// positionedCall distrusts Maglev where it gives the position of a loop. Once it has
// peeled off a loop's first round, it gives that position to all the rest of the body.
func (r *runtime) positionedCall(c *code, shared addr, position sourcePosition) positionedCall {
	call := r.callAt(shared, string(c.kind), position.scriptOffset())
	if c.kind == maglevCode && call.Line > 0 && r.startsLoop(r.function(shared).script, position.scriptOffset()) {
		call.DoubtIf(unwind.Line, fmt.Errorf("it is in the loop that starts on line %d", call.Line))
		call.Line = 0
	}
	return positionedCall{call, shared}
}

var loopKeyword = regexp.MustCompile(`^(for|while|do)[^\w$]`)

func (r *runtime) startsLoop(s *script, offset int) bool {
	decode := target.Latin1
	if s.source.width == 2 {
		decode = target.UTF16
	}
	return loopKeyword.MatchString(decode(r.heap().chars(s.source, offset, len("while("))))
}
