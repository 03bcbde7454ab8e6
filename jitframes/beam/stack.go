package beam

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

// maxFrameWords is more than a function's 1,024 slots, and what lies between two frames.
const maxFrameWords = 1 << 11

// A stack is one process's.
type stack struct {
	*runtime
	// end follows the exit address. It is zero while that is being looked for.
	end target.Addr
	// freed means that the allocator has put its own word in the place of the exit address.
	freed bool
}

// A slotReader gives a word of a stack. One that is not known to be in use reads as a term.
type slotReader func(target.Addr) (target.Addr, error)

// stackOf returns the stack that a process has from sp on. The emulator moves
// one by setting its sp and then its block, so one that is outside is checked first.
func (r *runtime) stackOf(p *process, sp target.Addr) (stack, error) {
	if p.heap <= sp && sp < p.heapEnd {
		return stack{runtime: r, end: p.heapEnd}, nil
	}
	end, err := r.endOfStack(sp)
	return stack{runtime: r, end: end}, err
}

// endOfStack scans a whole stack.
func (r *runtime) endOfStack(sp target.Addr) (end target.Addr, err error) {
	err = stack{runtime: r}.returns(sp, func(slot, _ target.Addr) { end = slot + word })
	return end, err
}

// returns shows visit each return address from sp to the exit address.
func (s stack) returns(sp target.Addr, visit func(slot, pc target.Addr)) error {
	for exit, inStub := s.code().exit, false; ; {
		slot, pc, err := s.nextReturn(sp, s.mem.Word, inStub)
		if err != nil {
			return err
		}
		if visit(slot, pc); pc == exit {
			return nil
		}
		sp, inStub = slot+word, s.placeOf(pc-1).kind == stub
	}
}

// nextReturn finds the first return address from a slot on. The frame of a stub has pointers that are no terms.
func (s stack) nextReturn(from target.Addr, read slotReader, inStub bool) (slot, pc target.Addr, err error) {
	list := s.code()
	for slot = from; slot-from < maxFrameWords*word && (slot < s.end || s.end == 0); slot += word {
		if pc, err = read(slot); err != nil {
			return 0, 0, err
		}
		switch {
		case s.freed && slot+word == s.end:
			return slot, list.exit, nil
		case pc&tagMask != 0:
		case pc == list.exit && s.end != 0 && slot+word != s.end:
			return 0, 0, fmt.Errorf("the Erlang stack ends at %v, and its block at %v (corrupt stack?)", slot+word, s.end)
		case list.framePointers && s.isFramePointer(slot, pc, read):
		case s.isReturn(pc):
			return slot, pc, nil
		case !inStub || s.placeOf(pc-1).kind == unlisted && list.err != nil:
			return 0, 0, s.whyUnlisted(s.placeOf(pc-1), pc)
		}
	}
	return 0, 0, fmt.Errorf("the Erlang frame at %v has no return address (corrupt stack?)", from)
}

// isFramePointer knows one by the return address beside it, as a collection may have yet to adjust it.
func (s stack) isFramePointer(slot, value target.Addr, read slotReader) bool {
	if s.code().moduleAt(value) != nil {
		return false
	}
	next, err := read(slot + word)
	return err == nil && next&tagMask == 0
}

func (s stack) isReturn(pc target.Addr) bool {
	at := s.placeOf(pc - 1)
	return at.kind != unlisted && at.kind != trampoline && pc >= at.body
}

// A parked is how a process goes on that is not running its own code.
type parked struct {
	// pc is zero if it goes on in a fragment or in C.
	pc     target.Addr
	awaits builtin
}

// parkedAt tells what a saved pc stands for. For a call that is scheduled by
// itself, such as a dirty one, it points into a record that follows the call's name.
func (r *runtime) parkedAt(resume target.Addr) (parked, error) {
	at := r.placeOf(resume)
	switch {
	case at.isFunction():
		return parked{pc: resume}, nil
	case at.kind != unlisted:
		return parked{}, nil
	case at.module != nil || r.code().err != nil:
		return parked{}, r.whyUnlisted(at, resume)
	}
	read, call := r.mem.Reader(), builtin{bifKind, resume - nameSize}
	if read.Word(r.fields.nifOwner.At(read, resume)) != 0 {
		call.kind = nifKind
	}
	if read.Word(call.name)&atomMask != atomTag || read.Word(call.name+word)&atomMask != atomTag {
		read.Failf("the Erlang process is to go on at %v, which is in no function", resume)
	}
	return parked{awaits: call}, read.Err()
}
