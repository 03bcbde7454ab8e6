package machine

import (
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// maxAhead bounds the instructions of one look ahead.
const maxAhead = 1 << 13

// An Event is a kind of instruction at which a look ahead pauses.
type Event uint8

const (
	noEvent      Event = iota
	Returns            // the return address is at sp
	Calls              // the path goes on after the call, unless told to Enter it
	Branches           // a conditional jump
	JumpsThrough       // a jump through a register or memory
	// LoadsSP sets sp from memory at Base, or to Base plus an index, and so leaves
	// behind a part of the stack whose size the code does not show.
	LoadsSP
	// Only Follow pauses at the rest.
	Jumps   // a direct jump
	SetsFP  // copies sp to the frame pointer
	LoadsFP // loads the frame pointer from the address Target
)

// A Future is the state that a stopped thread would have before some later
// instruction. What cannot be worked out is unknown. The target is only read.
type Future struct {
	Event Event
	// Next follows the instruction at PC, and so is a call's return address.
	PC, Next target.Addr
	Regs     target.Registers
	// Target is where a call or jump leads, or what sp is loaded with; zero if unknown.
	Target target.Addr
	// Base is the register and displacement of a LoadsSP.
	Base Slot
	// Indexed says that a LoadsSP adds an index to Base.
	Indexed bool
	// Popped is how many bytes of arguments a return takes off the stack.
	Popped target.Addr

	mem              *target.Memory
	stores           []store
	tested           value // the result of the last instruction, if that was a test
	forkedAt         target.Addr
	abandoned, enter bool
	// predicts is set by Predict, and compared then holds the last instruction's operands.
	predicts bool
	compared [2]value
	follows  bool // set by Follow
}

// SP returns the stack pointer. A path ends where that is lost.
func (f *Future) SP() target.Addr { return f.reg(target.RSP).bits }

// Word reads memory as the path has left it.
func (f *Future) Word(at target.Addr) (target.Addr, bool) {
	word := f.load(known(at))
	return word.bits, word.known
}

// Wrote reports whether the path has stored to the word at an address.
func (f *Future) Wrote(at target.Addr) bool {
	return slices.ContainsFunc(f.stores, func(s store) bool { return s.overlaps(at) })
}

// Abandon ends this path; the look ahead goes on with the others.
func (f *Future) Abandon() { f.abandoned = true }

// Enter makes the path follow a call, for one that does not come back.
func (f *Future) Enter() { f.enter = true }

// Ahead runs x86-64 code on from a stop, and yields the state at each Event.
//
// It takes both sides of each branch, and runs no instruction twice. That is
// enough to find a frame, since code takes its frame down alike on every path.
// The next instruction comes first, unless a test of known bits says otherwise:
// code may test the same bit to push padding and to count it. Calls are taken to
// keep the registers that the C convention preserves.
func Ahead(mem *target.Memory, regs target.Registers) iter.Seq[*Future] {
	return ahead(Future{Regs: regs, mem: mem})
}

func ahead(start Future) iter.Seq[*Future] {
	pc, _ := start.Regs.Get(target.RIP)
	start.PC = pc
	return func(yield func(*Future) bool) {
		x, seen, steps := x64{start.mem}, map[target.Addr]bool{}, 0
		for open := []Future{start}; len(open) > 0; {
			f := open[len(open)-1]
			if open = open[:len(open)-1]; f.forkedAt == pc {
				// The stop is between a test and its branch, so each side gets a full run.
				seen = map[target.Addr]bool{pc: true}
			}
			for !seen[f.PC] && len(seen) < maxAhead && f.reg(target.RSP).known {
				seen[f.PC] = true
				steps++
				in, ok := x.at(f.PC)
				if !ok || in.op == opTrap {
					break
				}
				if f.describe(&in); f.Event != noEvent && !yield(&f) {
					return
				}
				if f.abandoned || f.Event == Returns {
					break
				}
				if f.Event == Branches {
					if f.follows && f.decided() && steps < maxRepeats {
						clear(seen)
					}
					open = append(open, f.fork(&in))
				} else {
					f.advance(x, &in)
				}
			}
		}
	}
}

// describe fills in what the next instruction is about to do.
func (f *Future) describe(in *instruction) {
	f.Event, f.Target, f.Popped, f.enter = noEvent, 0, 0, false
	f.Next = f.PC + target.Addr(in.size)
	switch {
	case in.isReturn():
		f.Event, f.Popped = Returns, target.Addr(in.value)
	case in.op == opCall:
		f.Event, f.Target = Calls, in.destination(f.PC)
	case in.isBranch():
		f.Event, f.Target = Branches, in.destination(f.PC)
	case in.isIndirect(extCall):
		f.Event, f.Target = Calls, f.operand(in).bits
	case in.isIndirect(extJump):
		f.Event, f.Target = JumpsThrough, f.operand(in).bits
	case in.reg != target.RSP || in.mod == modRegister:
	case in.op == opLoad:
		f.Event, f.Target = LoadsSP, f.operand(in).bits
	case in.op == opLea && in.scale != 0:
		f.Event, f.Target = LoadsSP, f.address(in).bits
	}
	f.Base, f.Indexed = Slot{in.rm, in.disp}, in.scale != 0
	if f.follows {
		f.describeMove(in)
	}
}

// fork moves to the likelier side of a branch, and returns the other.
func (f *Future) fork(in *instruction) Future {
	const ifZero, ifNotZero = 4, 5
	other := *f
	other.forkedAt = f.PC
	f.PC = f.Next
	other.PC, other.stores = f.Target, slices.Clip(f.stores)
	if condition := in.op & 15; f.comparedSo(condition) || f.tested.known && (condition == ifZero && f.tested.bits == 0 || condition == ifNotZero && f.tested.bits != 0) {
		f.PC, other.PC = other.PC, f.PC
	}
	f.tested, other.tested = value{}, value{}
	f.compared, other.compared = [2]value{}, [2]value{}
	return other
}

// advance runs the instruction that was just described.
func (f *Future) advance(x x64, in *instruction) {
	next := f.Next
	f.tested = f.test(in)
	switch {
	case f.follows && f.follow(in), f.predicts && f.predict(in):
	case in.isJump():
		next = in.destination(f.PC)
	case f.Event == JumpsThrough:
		next = f.Target
	case f.enter:
		f.push(known(next))
		next = f.Target
	case f.Event == Calls:
		sp := f.SP()
		if in.op == opCall {
			sp = sp.Add(x.Popped(next))
		}
		f.Regs.Forget(^target.AMD64.Preserved)
		f.Regs.Set(target.RSP, sp)
	default:
		f.compute(in)
	}
	f.PC = next
}
