package sampler

import (
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	longestInstruction = 15
	// interruptedPC is where a signal's frame keeps the pc, from the handler's first sp.
	interruptedPC = 176
)

// A link is a call that has not returned.
type link struct {
	// pc is the return address, and slot is where the stack has it.
	pc, slot target.Addr
	// copiedFrom is an earlier slot, which may yet be the one that counts.
	copiedFrom target.Addr
	// lifted means that pc has been popped into a register.
	lifted bool
	// serial tells this call from others at the same place.
	serial int
	// jumps counts the indirect jumps that the callee has made.
	jumps int
	// optional marks a return address, written by hand, whose callee may not have begun.
	optional bool
	// interrupted marks the pc at which a signal came. If the handler sends the thread
	// elsewhere, it is diverted: it lies in no slot, and may or may not be resumed.
	interrupted, diverted bool
	// framePointer is the caller's, if that is HotSpot's interpreter.
	framePointer target.Addr
}

func (l link) inSlot() bool { return !l.lifted && !l.diverted }

// returnsTo lets a diverted frame resume after the instruction that trapped.
func (l link) returnsTo(pc target.Addr) bool {
	return pc == l.pc || l.diverted && pc-l.pc <= longestInstruction
}

func (l link) divertedAt(sp target.Addr) link {
	return link{pc: l.pc, slot: sp, serial: l.serial, optional: true, diverted: true}
}

func (l link) is(other link) bool { return l.serial == other.serial }

// A shadow keeps a thread's calls by watching each instruction.
type shadow struct {
	*tracee
	links []link // outermost first
	calls int
	java  bool
	// unexplained is told of a return that no call accounts for.
	unexplained func(made, parent link)
}

type transfer int

const (
	plain transfer = iota
	call
	ret
	indirectJump
)

// prefixes ends with the sixteen REX bytes.
const prefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3@ABCDEFGHIJKLMNO"

func classify(code []byte) transfer {
	for len(code) > 2 && strings.IndexByte(prefixes, code[0]) >= 0 {
		code = code[1:]
	}
	switch opcode, extension := code[0], code[1]>>3&7; {
	case opcode == 0xe8, opcode == 0xff && extension == 2:
		return call
	case opcode == 0xc2, opcode == 0xc3:
		return ret
	case opcode == 0xff && extension == 4:
		return indirectJump
	}
	return plain
}

func (s *shadow) top() *link { return &s.links[len(s.links)-1] }
func (s *shadow) pop()       { s.links = s.links[:len(s.links)-1] }

func (s *shadow) push(slot target.Addr) {
	s.calls++
	s.links = append(s.links, link{pc: s.word(slot), slot: slot, serial: s.calls})
}

// advance runs one instruction and reports whether it was a call.
func (s *shadow) advance() (called bool, err error) {
	pc, sp := s.pc(), s.sp()
	inHandler, err := s.step()
	if err != nil {
		return false, err
	}
	if inHandler {
		s.push(s.sp() + interruptedPC)
		s.top().interrupted = true
		s.push(s.sp())
		return false, nil
	}
	kind := classify(s.bytes(pc, longestInstruction))
	if top := s.top(); top.diverted && kind == ret && top.slot <= sp {
		s.pop()
	}
	switch top := s.top(); {
	case top.interrupted && s.sp() > top.slot && s.pc() != top.pc:
		*top = top.divertedAt(s.sp())
	case kind == call && s.word(s.sp()) != s.pc(): // a call of the next instruction only pushes it
		s.push(s.sp())
		return true, nil
	case kind == ret && (top.slot == sp && !top.lifted || top.pc == s.pc()), kind == indirectJump && top.lifted && top.pc == s.pc():
		s.pop()
	case kind == ret && sp < top.slot:
		s.unexplained(link{pc: s.pc(), slot: sp}, *top)
	case kind == indirectJump:
		top.jumps++
	case (top.lifted || s.sp() == sp-target.WordSize) && s.word(s.sp()) == top.pc:
		top.slot, top.copiedFrom, top.lifted = s.sp(), top.slot, false
	}
	s.dropAbandoned(sp)
	if len(s.links) == 0 {
		return false, errEnded
	}
	return false, nil
}

// finishCall runs the call just made at full speed. If it ends in some other
// way than a return, the rest of the round runs too.
func (s *shadow) finishCall() (err error) {
	made := *s.top()
	s.pop()
	if s.java {
		err = s.runToJavaReturn(made)
	} else {
		err = s.runTo(made.pc, made.slot)
	}
	if err != nil {
		return err
	}
	// After an exception, the same place may be reached by other calls.
	moved := func(l link) bool { return l.inSlot() && s.word(l.slot) != l.pc }
	if s.sp() > s.top().slot || slices.ContainsFunc(s.links, moved) {
		return errRoundOver
	}
	return nil
}

// dropAbandoned forgets the calls whose return addresses are gone, as after an exception.
func (s *shadow) dropAbandoned(oldSP target.Addr) {
	for ; len(s.links) > 0; s.pop() {
		switch top := s.top(); {
		case !top.lifted && top.slot >= s.sp():
			return
		case !top.lifted && top.copiedFrom >= s.sp() && s.word(top.copiedFrom) == top.pc:
			top.slot, top.copiedFrom = top.copiedFrom, 0
			return
		case !top.lifted && s.word(s.sp()) == top.pc && len(s.links) > 1 && s.links[len(s.links)-2].slot > s.sp():
			top.slot = s.sp() // moved up for a tail call
			return
		case (top.lifted || top.slot >= oldSP) && s.holds(top.pc):
			top.lifted = true
			return
		}
	}
}

// current copies the links, with any return address that has been patched where it lies.
func (s *shadow) current(isCode func(target.Addr) bool) (links []link) {
	for _, l := range s.links {
		if now := s.word(l.slot); l.inSlot() && now != l.pc && isCode(now) {
			if l.interrupted {
				links = append(links, l.divertedAt(l.slot))
			}
			l.pc = now
		}
		links = append(links, l)
	}
	return links
}
