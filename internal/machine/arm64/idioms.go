package arm64

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// The hand-written code of the kernel, C libraries and linkers.
const (
	clearFP     encoding = 0xd280001d // mov x29, #0
	clearLR     encoding = 0xd280001e // mov x30, #0
	loaderStart encoding = 0x910003e0 // mov x0, sp
	passLink    encoding = 0xaa1303e0 // mov x0, x19
	landingPad  encoding = 0xd503245f // bti c
	pltPush     encoding = 0xa9bf7bf0 // stp x16, x30, [sp, #-16]!

	// These put a system call's number in x8.
	selectSigprocmask encoding = 0xd2800008 | 135<<5
	selectSigreturn   encoding = 0xd2800008 | 139<<5
	selectClone       encoding = 0xd2800008 | 220<<5
	selectClone3      encoding = 0xd2800008 | 435<<5

	// idiomReach bounds, in instructions, the search for a part of an idiom.
	idiomReach = 16
)

// SignalRegisters describes the kernel's rt_sigframe: a siginfo_t, then a ucontext_t.
func (Code) SignalRegisters() (int64, []target.Reg) {
	const siginfoSize, registersOffset = 128, 184
	return siginfoSize + registersOffset, slices.Collect((target.SetOf(target.XPC+1) - 1).All())
}

func (a Code) InSignalTrampoline(pc target.Addr) bool {
	if a.at(pc) == syscall {
		pc -= Size
	}
	return a.at(pc) == selectSigreturn && a.at(pc+Size) == syscall
}

// find returns the first address of one of wanted, going from pc by step, or zero.
func (a Code) find(pc target.Addr, step int64, wanted ...encoding) target.Addr {
	for range idiomReach {
		if slices.Contains(wanted, a.at(pc)) {
			return pc
		}
		pc = pc.Add(step)
	}
	return 0
}

// skipLandingPad also skips the nop that glibc has in its place.
func (a Code) skipLandingPad(pc target.Addr) target.Addr {
	if in := a.at(pc); in == landingPad || in == nop {
		return pc + Size
	}
	return pc
}

// IsFiberBase looks for a branch to setcontext, which begins by setting the signal mask.
func (a Code) IsFiberBase(pc target.Addr) bool {
	pc = a.skipLandingPad(pc)
	if a.at(pc) != passLink {
		return false
	}
	branch := a.at(pc + Size)
	return branch.isBranch() && a.at(pc+2*Size).isJump() &&
		a.find(branch.destination(pc+Size), Size, selectSigprocmask) != 0
}

func (a Code) IsStartup(entry target.Addr) (isProgram, isLoader bool) {
	first := a.skipLandingPad(entry)
	clears := a.at(first) == clearFP && a.at(first+Size) == clearLR
	loads := a.at(first+2*Size) == loaderStart
	return clears && !loads, clears && loads
}

func (a Code) AfterClone(pc target.Addr) target.Addr {
	call := a.find(pc&^(Size-1)-Size, -Size, syscall)
	if call == 0 || a.find(call, -Size, selectClone, selectClone3) == 0 {
		return 0
	}
	return call + Size
}

// FollowsAddition reports whether the instruction before pc adds two registers, as one does before a jump through a table.
func (a Code) FollowsAddition(pc target.Addr) bool { return a.at(pc-Size).is(0xff000000, 0x8b000000) }

// PLTPushed is how many bytes lie on the stack at a jump, if that ends a PLT's header.
func (a Code) PLTPushed(jump target.Addr) int64 {
	const pushDistance, pushed = 4 * Size, 2 * target.WordSize
	if a.at(jump-pushDistance) == pltPush {
		return pushed
	}
	return 0
}
