package machine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// The hand-written code of the kernel, C libraries and linkers.
const (
	a64ClearFP     a64 = 0xd280001d // mov x29, #0
	a64ZeroToFP    a64 = 0xaa1f03fd // mov x29, xzr
	a64ClearLR     a64 = 0xd280001e // mov x30, #0
	a64LoaderStart a64 = 0x910003e0 // mov x0, sp
	a64PassLink    a64 = 0xaa1303e0 // mov x0, x19
	a64LandingPad  a64 = 0xd503245f // bti c
	a64PLTPush     a64 = 0xa9bf7bf0 // stp x16, x30, [sp, #-16]!

	// These put a system call's number in x8.
	a64SelectSigprocmask a64 = 0xd2800008 | 135<<5
	a64SelectSigreturn   a64 = 0xd2800008 | 139<<5
	a64SelectClone       a64 = 0xd2800008 | 220<<5
	a64SelectClone3      a64 = 0xd2800008 | 435<<5

	// idiomReach bounds, in instructions, the search for a part of an idiom.
	idiomReach = 16
)

// arm64SignalContext is the kernel's rt_sigframe: a siginfo_t, then a ucontext_t.
var arm64SignalContext = func() (slots []Slot) {
	const siginfoSize, registersOffset = 128, 184
	for reg := range target.XPC + 1 {
		slots = append(slots, Slot{reg, siginfoSize + registersOffset + int64(reg)*target.WordSize})
	}
	return slots
}()

func (a arm64) SignalContext(pc target.Addr) ([]Slot, bool) {
	if a.at(pc) == a64Syscall {
		pc -= a64Size
	}
	if a.at(pc) == a64SelectSigreturn && a.at(pc+a64Size) == a64Syscall {
		return arm64SignalContext, true
	}
	return nil, false
}

// find returns the first address of one of wanted, going from pc by step, or zero.
func (a arm64) find(pc target.Addr, step int64, wanted ...a64) target.Addr {
	for range idiomReach {
		if slices.Contains(wanted, a.at(pc)) {
			return pc
		}
		pc = pc.Add(step)
	}
	return 0
}

// skipLandingPad also skips the nop that glibc has in its place.
func (a arm64) skipLandingPad(pc target.Addr) target.Addr {
	if in := a.at(pc); in == a64LandingPad || in == a64Nop {
		return pc + a64Size
	}
	return pc
}

// IsFiberBase looks for a branch to setcontext, which begins by setting the signal mask.
func (a arm64) IsFiberBase(pc target.Addr) bool {
	pc = a.skipLandingPad(pc)
	if a.at(pc) != a64PassLink {
		return false
	}
	branch := a.at(pc + a64Size)
	return branch.isBranch() && a.at(pc+2*a64Size).isJump() &&
		a.find(branch.destination(pc+a64Size), a64Size, a64SelectSigprocmask) != 0
}

func (a arm64) InStartup(entry, pc target.Addr) bool {
	const longest = 256
	first := a.skipLandingPad(entry)
	if pc-entry >= longest || a.at(first) != a64ClearFP || a.at(first+a64Size) != a64ClearLR {
		return false
	}
	// A program's first call never returns. The loader goes on, to jump to the program.
	isLoader := a.at(first+2*a64Size) == a64LoaderStart
	for at := entry; at+a64Size <= pc; at += a64Size {
		if in := a.at(at); !in.fallsThrough() || in.isCall() && !isLoader {
			return false
		}
	}
	return true
}

// InClone looks for the code after a clone system call, where the new thread
// branches off, clears x29, calls its function and exits.
func (a arm64) InClone(pc target.Addr) CloneSide {
	pc &^= a64Size - 1
	call := a.find(pc-a64Size, -a64Size, a64Syscall)
	if call == 0 || a.find(call, -a64Size, a64SelectClone, a64SelectClone3) == 0 {
		return NotInClone
	}
	parted := a.find(call, a64Size, a64ClearFP, a64ZeroToFP)
	switch {
	case parted == 0:
		return NotInClone
	case pc < parted:
		return OnBothSides
	}
	for at := parted; at < pc; at += a64Size {
		if !a.at(at).fallsThrough() {
			return NotInClone
		}
	}
	return OnNewSide
}

func (arm64) IsNewThread(regs *target.Registers) bool {
	result, known := regs.Get(target.X0)
	return known && result == 0
}

// pltPushed is how many bytes lie on the stack at a jump, if that ends a PLT's header.
func (a arm64) pltPushed(jump target.Addr) int64 {
	const pushDistance, pushed = 4 * a64Size, 2 * target.WordSize
	if a.at(jump-pushDistance) == a64PLTPush {
		return pushed
	}
	return 0
}
