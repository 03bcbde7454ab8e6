package unwind

import (
	"math/bits"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// FollowsCall reports whether ret is code that follows a call instruction.
// callee is the call's target if it is direct, and otherwise zero.
func FollowsCall(space *object.Space, ret target.Addr) (callee target.Addr, ok bool) {
	if !space.IsCode(ret - 1) {
		return 0, false
	}
	callee, ok = machine.For(space.Arch, space.Mem).CallBefore(ret)
	if !space.IsCode(callee) {
		callee = 0 // the bytes also read as a direct call, but are not one
	}
	return callee, ok
}

// IsReturnAddress is FollowsCall, but also accepts those that the kernel and makecontext make up.
func IsReturnAddress(space *object.Space, ret target.Addr) bool {
	if _, ok := FollowsCall(space, ret); ok {
		return true
	}
	code := machine.For(space.Arch, space.Mem)
	_, isSignal := code.SignalContext(ret)
	return isSignal || code.IsFiberBase(ret)
}

// StripSignature returns the code that a return address leads to, whether or
// not it is signed. A word that leads to no code is returned as it is.
func StripSignature(space *object.Space, ret target.Addr) target.Addr {
	if !space.Arch.SignsReturns || space.Module(ret-1) != nil {
		return ret
	}
	if bare := ret & addressMask(space); bare != ret && (space.IsCode(bare-1) || space.IsCode(bare)) {
		return bare
	}
	return ret
}

// addressMask returns the bits of an address that lie below any signature. How
// many they are is a choice of the kernel, but no mapping can need more.
func addressMask(space *object.Space) target.Addr {
	if signer, ok := space.Process.(target.Signer); ok {
		if mask := signer.SignatureMask(); mask != 0 {
			return 1<<bits.TrailingZeros64(uint64(mask)) - 1
		}
	}
	const fewestBits = 36
	width := fewestBits
	if mappings := space.Mappings(); len(mappings) > 0 {
		width = max(width, bits.Len64(uint64(mappings[len(mappings)-1].End-1)))
	}
	return 1<<width - 1
}
