package machine

import (
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	// maxSimulated bounds the instructions of one simulation.
	maxSimulated = 1 << 14
	// maxRepeats bounds those that it runs before it cuts loops short.
	maxRepeats = 256
	// maxLoopSize is that of a loop that only copies, in bytes.
	maxLoopSize = 24
)

// An Event is a kind of instruction at which a simulation can pause, or a set of kinds.
type Event uint16

const (
	Returns      Event = 1 << iota
	Calls              // the path goes on after the call, unless told to Enter it
	Branches           // a conditional jump
	Jumps              // a direct jump
	JumpsThrough       // a jump through a register or memory
	// LoadsSP sets sp from memory, other than by a pop, or to an address with an index.
	// So it leaves behind a part of the stack whose size the code does not show.
	LoadsSP
	SetsFP  // points the frame pointer at the stack
	LoadsFP // loads the frame pointer

	AllEvents Event = 1<<iota - 1

	// SwitchesSP points sp at a place that another register gives, as code does to change stacks.
	// It is not among AllEvents, since most epilogues do that too.
	SwitchesSP = AllEvents + 1
)

// A SimState is the state that a stopped thread would have before some later
// instruction. What cannot be worked out is unknown. The target is only read.
type SimState struct {
	Event Event
	// Next follows the instruction at PC, and so is a call's return address.
	PC, Next target.Addr
	Regs     target.Registers
	// Target is where control will go, what LoadsSP, SwitchesSP and SetsFP will put in
	// their register, or the address that LoadsFP will read. It is zero if unknown.
	Target target.Addr
	// Operand is what Target comes from: the memory that is read, if any is.
	Operand isa.Operand
	// Popped is how many bytes of arguments a return takes off the stack.
	Popped target.Addr

	code    Code
	stores  []store
	scratch value
	// forkedAt is the branch at which the path was set aside.
	forkedAt           target.Addr
	abandoned, entered bool
}

// Simulate runs code on from a stop, and yields the state at each of events. A state
// is good only until the next.
//
// At a branch it takes the side that the flags pick, or else the next instruction. It
// tries the other side later, since a loop may be long and a callee may change memory.
// After a few laps of loops it runs no instruction twice. That is enough to find a frame,
// since code takes its frame down alike on every path. Calls are taken to keep the
// registers that the C convention preserves. A path ends where sp becomes unknown.
// The stores of st1, SVE and string instructions other than stos are not modelled.
func Simulate(arch *target.Arch, mem *target.Memory, regs target.Registers, events Event) iter.Seq[*SimState] {
	stop, _ := regs.Get(arch.PC)
	return func(yield func(*SimState) bool) {
		var s SimState
		var in isa.Instruction
		seen, steps := map[target.Addr]bool{}, 0
		for open := []SimState{{PC: stop, Regs: regs, code: For(arch, mem)}}; len(open) > 0; {
			if s, open = open[len(open)-1], open[:len(open)-1]; s.forkedAt == stop {
				// The stop is between a test and its branch, so each side gets a full run.
				clear(seen)
				seen[stop] = true
			}
			for ; !seen[s.PC] && steps < maxSimulated && s.reg(arch.SP).known; steps++ {
				seen[s.PC] = true
				if in = s.code.Decode(s.PC, in.Changes[:0]); in.Control == isa.Invalid || in.Control == isa.Trap {
					break
				}
				if s.describe(&in); s.Event&events != 0 && !yield(&s) {
					return
				}
				if s.abandoned || s.Event == Returns {
					break
				}
				if s.run(&in); s.Event != Branches {
					s.advance(&in)
					continue
				}
				taken, decided := s.holds(&in)
				if !decided && steps == 0 && s.PC-s.Target < maxLoopSize {
					// The flags at the stop are unknown, and one lap too many of a copy does less harm than too few.
					taken, decided = true, true
				}
				if decided && steps < maxRepeats {
					clear(seen)
				}
				open = append(open, s.fork(taken))
			}
		}
	}
}

// First returns the first state that Simulate yields, or nil.
func First(arch *target.Arch, mem *target.Memory, regs target.Registers, events Event) *SimState {
	for s := range Simulate(arch, mem, regs, events) {
		return s
	}
	return nil
}

// SP returns the stack pointer.
func (s *SimState) SP() target.Addr { return s.reg(s.code.arch.SP).bits }

// Word reads memory as the path has left it.
func (s *SimState) Word(at target.Addr) (target.Addr, bool) {
	word := s.load(value{at, true}, target.WordSize)
	return word.bits, word.known
}

// Wrote reports whether the path has stored to the word at an address.
func (s *SimState) Wrote(at target.Addr) bool {
	return slices.ContainsFunc(s.stores, func(earlier store) bool { return earlier.overlaps(at, target.WordSize) })
}

// Store has the path store a word, for a caller that knows a value which the simulation has lost.
func (s *SimState) Store(at, word target.Addr) {
	s.stores = append(s.stores, store{at, target.WordSize, value{word, true}})
}

// Indexed reports whether Target comes from a table, or is a sum of two registers.
func (s *SimState) Indexed() bool { return s.Operand.Scale != 0 }

// Abandon ends this path; the simulation goes on with the others.
func (s *SimState) Abandon() { s.abandoned = true }

// Enter makes the path follow a call, for one that does not come back.
func (s *SimState) Enter() { s.entered = true }

// describe fills in what the next instruction is about to do.
func (s *SimState) describe(in *isa.Instruction) {
	s.Event, s.Next, s.Popped, s.entered = 0, in.Next, target.Addr(in.Popped), false
	s.Operand, s.Target = isa.Constant(0), 0
	switch in.Control {
	case isa.Continue:
		s.describeChanges(in)
		return
	case isa.Return:
		s.Event = Returns
	case isa.Call:
		s.Event = Calls
	case isa.Branch:
		s.Event = Branches
	case isa.Jump:
		if s.Event = Jumps; in.JumpsThrough() {
			s.Event = JumpsThrough
		}
	}
	if at, loads := in.LoadInto(isa.Scratch); loads {
		s.Operand, s.Target = at, s.load(s.operand(at), target.WordSize).bits
	} else {
		s.Operand, s.Target = in.To, s.operand(in.To).bits
	}
}

func (s *SimState) describeChanges(in *isa.Instruction) {
	sp, fp := s.code.arch.SP, s.code.arch.FP
	for _, c := range in.Changes {
		switch {
		case c.Size != target.WordSize:
			continue
		case c.Reg == sp && (c.Op == isa.Load || c.Op == isa.Move && c.A.Scale != 0):
			s.Event = LoadsSP
		case c.Reg == sp && c.Op == isa.Move && c.A.Reg != sp:
			s.Event = SwitchesSP
		case c.Reg == fp && c.Op == isa.Load:
			s.Event = LoadsFP
		case c.Reg == fp && c.Op == isa.Move && c.A.Reg == sp && c.A.Scale == 0:
			s.Event = SetsFP
		default:
			continue
		}
		found := s.operand(c.A)
		if c.Reg == sp && c.Op == isa.Load {
			found = s.load(found, c.Size)
		}
		s.Operand, s.Target = c.A, found.bits
	}
}

// fork moves to one side of a branch, and returns the other.
func (s *SimState) fork(taken bool) SimState {
	other := *s
	other.forkedAt, other.stores = s.PC, slices.Clip(s.stores)
	if s.PC, other.PC = s.Next, s.Target; taken {
		s.PC, other.PC = other.PC, s.PC
	}
	return other
}

// advance moves the pc past an instruction that is no branch.
func (s *SimState) advance(in *isa.Instruction) {
	arch, sp := s.code.arch, s.SP()
	switch s.PC = s.Next; {
	case in.Control == isa.Jump:
		s.PC = s.Target
	case in.Control != isa.Call:
	case !s.entered:
		if in.To.IsConstant() {
			sp = sp.Add(s.code.Popped(s.Next))
		}
		s.Regs.Forget(^arch.Preserved)
		s.Regs.Set(arch.SP, sp)
		s.Regs.Flags = target.Flags{}
	case arch.HasLR:
		s.Regs.Set(arch.LR, s.Next)
		s.PC = s.Target
	default:
		s.Regs.Set(arch.SP, sp-target.WordSize)
		s.Store(s.SP(), s.Next)
		s.PC = s.Target
	}
}
