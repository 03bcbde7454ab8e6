package sampler

import (
	"bytes"
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// advanceJava is advance with the habits of HotSpot's generated code.
func (s *shadow) advanceJava() (called bool, err error) {
	const directCall, pushRAX, pushFlags, popFlags, rexWide, nearby = 0xe8, 0x50, 0x9c, 0x9d, 0x48, 16
	code := s.bytes(s.pc(), longestInstruction)
	direct, distance := code[0] == directCall, binary.LittleEndian.Uint32(code[1:])
	// A deoptimisation handler calls the next instruction, and its blob pushes [rcx] for each new frame.
	if direct && distance == 0 || bytes.HasPrefix(bytes.TrimPrefix(code, []byte{rexWide}), []byte{0xff, 0x31}) {
		return false, errRoundOver
	}
	// Stepping these would leave the trap flag set, which kills the program.
	if code[0] == pushFlags || code[0] == popFlags {
		return false, s.runTo(s.pc()+1, 0)
	}
	if top := s.top(); top.lifted && top.optional && classify(code) == call {
		s.pop()
	}
	before := *s.top()
	if called, err = s.advance(); err != nil {
		return false, err
	}
	switch top := s.top(); {
	case called && direct && distance < nearby:
		// The interpreter calls a few bytes ahead only to leave its pc on the stack.
		top.optional = true
		return false, nil
	case top.is(before) && before.inSlot() && top.slot < before.slot && code[0] != pushRAX:
		// Only an adapter copies a return address. The interpreter has few, so this is another call's.
		*top = before
	case classify(code) != indirectJump:
	case top.lifted:
		// An exception has been passed to the caller, whose handler may hand it to a stub.
		top.optional = true
	case jumpsThroughMethod(code) && s.sp() < top.slot:
		// The interpreter pushes a return address and jumps.
		s.push(s.sp())
		s.top().framePointer = target.Addr(s.regs.Rbp)
		return true, nil
	}
	return called, nil
}

// jumpsThroughMethod matches a jump through a field of the Method in rbx.
func jumpsThroughMethod(code []byte) bool { return bytes.HasPrefix(code, []byte{0xff, 0x63}) }

// runToJavaReturn runs until a call returns, or ends the round if that takes long.
func (s *shadow) runToJavaReturn(made link) error {
	const longest = 50 * time.Millisecond
	pid, tid := s.PID(), s.tid
	defer time.AfterFunc(longest, func() { _ = unix.Tgkill(pid, tid, unix.SIGSTOP) }).Stop()
	if made.framePointer == 0 {
		return s.runTo(made.pc, made.slot)
	}
	// The interpreter's calls share a few return addresses, and adapters move sp, so only rbp tells them apart.
	for {
		if err := s.runTo(made.pc, 0); err != nil || target.Addr(s.regs.Rbp) == made.framePointer {
			return err
		}
	}
}
