package hotspot

import "github.com/jitbt/jitbt/internal/machine/isa"

// The compilers record which calls are in progress only at safepoints: at a poll,
// and at the return address of a call that is no leaf. An inlined method may leave
// no record at all, so a neighbouring record proves nothing about an instruction.

// maxHandlerLength bounds the instructions that lead from a failed null check to its call.
const maxHandlerLength = 256

// scopesAt returns the calls at a site, or nil if the JVM has no record of it.
func (r *runtime) scopesAt(in reader, at site) []scope {
	b := at.blob
	if at.interrupted && at.pc < b.code.Start.Add(in.Int(b.addr, "CodeBlob::_frame_complete_offset")) {
		bci := in.Int(b.addr, "nmethod::_entry_bci")
		return []scope{{method: in.Pointer(b.addr, "nmethod::_method"), bci: int(max(bci, 0))}}
	}
	info := in.debugInfo(b)
	safepoint := r.safepointOf(in, info, at)
	if safepoint == 0 || !in.isSafepoint(b, safepoint) {
		return nil
	}
	if pc, offset := in.nextPCDesc(b, info, safepoint); pc == safepoint {
		return r.scopeChain(in, info, offset)
	}
	return nil
}

// safepointOf returns where a site's own record would be, or zero if it can have none.
func (r *runtime) safepointOf(in reader, info debugInfo, at site) addr {
	if !at.interrupted {
		// Nothing else parts a leaf call from a poll that follows it.
		if r.hasCode(at.pc-addr(len(r.conv.leafCall)), r.conv.leafCall) && r.conv.isPoll(r.mem, at.pc) {
			return 0
		}
		return at.pc
	}
	switch handler := in.nullHandler(at.blob, info, at.pc); handler {
	case 0:
	case at.pc: // as only a JVMCI compiler has it
		return at.pc
	default:
		return r.safepointOfHandler(in, handler)
	}
	switch here := r.code.Decode(at.pc, nil); {
	case here.Control == isa.Call && !r.conv.isPoll(r.mem, here.Next):
		return here.Next
	case r.conv.isPoll(r.mem, at.pc), r.hasCode(at.pc, r.conv.postCallNop):
		return at.pc
	}
	// A record at this pc is that of the call before. The instruction may be any method's.
	return 0
}

// safepointOfHandler returns the end of the call that reports a null, or zero. C1 makes
// it at once. C2 also lets an access stand in for an "if" or a loop's guard on
// an earlier line, whose record is not the access's, so its trap must be for a null check.
func (r *runtime) safepointOfHandler(in reader, handler addr) addr {
	pc, checksNull := handler, false
	for range maxHandlerLength {
		here := r.code.Decode(pc, nil)
		switch {
		case here.Control == isa.Branch:
			return 0
		case here.Control == isa.Call && (pc == handler || checksNull):
			return here.Next
		case here.JumpTarget() != 0:
			pc = here.JumpTarget()
			continue
		case here.Control == isa.Call, !here.FallsThrough():
			return 0
		}
		for _, c := range here.Changes {
			if c.Op == isa.Move && c.Reg == r.conv.trapRequest && c.A.IsConstant() {
				checksNull = in.isNullCheck(int32(c.A.Offset))
			}
		}
		pc = here.Next
	}
	return 0
}

// isNullCheck reads the reason in a request for an uncommon trap.
func (in reader) isNullCheck(request int32) bool {
	const prefix = "Deoptimization::"
	shift, bits := uint8(in.Constant(prefix+"_reason_shift")), uint8(in.Constant(prefix+"_reason_bits"))
	reason := int64(^request) >> shift & (1<<bits - 1)
	return request < 0 && (reason == in.Constant(prefix+"Reason_null_check") || reason == in.Constant(prefix+"Reason_speculate_null_check"))
}

func (r *runtime) hasCode(pc addr, code string) bool {
	return string(r.reader().Bytes(pc, len(code))) == code
}
