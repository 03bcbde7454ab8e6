package x64

import "github.com/jitbt/jitbt/internal/target"

// An Exit is code that has taken down its frame with leave, and goes on to pop
// the return address into one register and to set sp from another.
type Exit struct {
	Return, SP target.Reg
	// Popped and Moved say which of the two has been done.
	Popped, Moved bool
}

// ExitAt reports whether the x86-64 code that falls through to pc has begun an Exit.
func ExitAt(mem *target.Memory, pc target.Addr) (Exit, bool) {
	const reach = 160
	x := Code{mem}
	code := x.before(pc, reach)
	for back := 1; back <= len(code); back++ {
		if code[len(code)-back] != opLeave {
			continue
		}
		left := pc - target.Addr(back) + 1
		pop, popAt := x.pastStores(left)
		move, moveAt := x.pastStores(popAt + target.Addr(pop.size))
		if pop.op&^7 == opPop && move.op == opLoad && move.mod == modRegister && move.reg == target.RSP {
			return Exit{Return: pop.opcodeReg(), SP: move.rm, Popped: pc > popAt, Moved: pc > moveAt}, x.runsOn(left, pc)
		}
	}
	return Exit{}, false
}

// pastStores returns the first instruction from pc on that does not store a constant in memory.
func (x Code) pastStores(pc target.Addr) (instruction, target.Addr) {
	const most = 4
	for range most {
		in, ok := x.at(pc)
		if !ok {
			break
		}
		if in.op|1 != opStoreValue || in.mod == modRegister {
			return in, pc
		}
		pc += target.Addr(in.size)
	}
	return instruction{}, pc
}

// runsOn reports whether the code at from comes to pc with no jump but forward ones that stay close.
func (x Code) runsOn(from, pc target.Addr) bool {
	for reached := from; from < pc; {
		in, ok := x.at(from)
		if ok && (in.op&^15 == opBranchShort || in.op&^15 == opBranch || in.isJump()) && in.destination(from) <= pc {
			reached = max(reached, in.destination(from))
		}
		if from += target.Addr(in.size); !ok || !in.fallsThrough() && reached < from {
			return false
		}
	}
	return from == pc
}
