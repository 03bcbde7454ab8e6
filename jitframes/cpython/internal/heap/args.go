package heap

import (
	"math/bits"

	"github.com/jitbt/jitbt/internal/value"
)

const (
	// starFlags, in a code object, say that it takes *args and **kwargs.
	starFlags = 0x4 | 0x8
	// cellKind marks a local that an inner function has captured.
	cellKind = 0x40
)

// formals are the first value.MaxArgs of count, which are all that a backtrace needs.
type formals struct {
	first []slot
	count int
	// unknown means that they cannot be read.
	unknown bool
}

// Args lists a frame's arguments as Python keeps them: positional, keyword-only, *args and **kwargs.
func (h *Heap) Args(frame addr, code *Code) []value.Variable {
	all := code.formals.Get(h.Space.Mem, func() formals { return h.readFormals(code.at) })
	if all.unknown {
		return []value.Variable{{Name: "...", Value: value.Text(value.Unavailable)}}
	}
	return value.AppendArgs(nil, all.count, func(i int) (string, value.Value) {
		slots := all.first
		if i >= len(slots) {
			declared := h.slots(code)
			if slots = declared.all; declared.err != nil || i >= len(slots) {
				return "...", value.Text(value.Unavailable)
			}
		}
		return slots[i].name, &local{h, frame, &slots[i]}
	})
}

func (r Reader) formalCount(code addr) int {
	l := &r.layout.Code
	count := r.Int(code, l.Args) + r.Int(code, l.KeywordArgs) + bits.OnesCount(uint(r.Int(code, l.Flags)&starFlags))
	if count < 0 || count > maxVariables {
		r.Failf("the code at %v has %d arguments", code, count)
		return 0
	}
	return count
}

func (h *Heap) readFormals(code addr) formals {
	r := h.Reader()
	count := r.formalCount(code)
	shown := min(count, value.MaxArgs)
	first := r.slots(code, shown)
	return formals{first, count, r.Err() != nil || len(first) < shown}
}

// unbound stands for a variable that has been deleted.
const unbound = "<unbound>"
