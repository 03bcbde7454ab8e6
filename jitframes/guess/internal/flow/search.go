package flow

import (
	"maps"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// These bound the instructions that one search runs, and all together: some seconds' worth.
const maxSteps, maxTotalSteps = limits.GuessSteps, limits.AllGuessSteps

// storesPerStep is how many stores are compared in about the time of one instruction.
const storesPerStep = 8

// A Site is the place at which a frame stands.
type Site struct {
	PC target.Addr
	// Interrupted is false if PC is a return address.
	Interrupted bool
}

// Code is the code of a process at one stop.
type Code struct {
	Arch    *target.Arch
	Mem     *target.Memory
	Machine machine.Code
	// Described gives the layout at a pc that has call frame information.
	Described func(pc target.Addr) (machine.Layout, bool)
	// Steps counts the work of all searches so far, in instructions.
	Steps int
}

// OverLimit reports whether the limit on all searches has cut any short.
func (c *Code) OverLimit() bool { return c.Steps >= maxTotalSteps }

// A search works in rounds, each of which goes on past one more call. So what is
// found first rests on the fewest calls returning.
type search struct {
	*Code
	// heads has the state at each instruction that a branch, jump or call leads to.
	heads map[target.Addr]*State
	// open lists, in ascending order, the heads whose state has changed.
	open []target.Addr
	// waiting has, by return address, the calls that the next round passes. passed has the earlier ones.
	waiting      map[target.Addr]*State
	passed       map[target.Addr]bool
	round, limit int
	// keepsAllPaths is for a result that nothing else will confirm. It sets no path aside.
	keepsAllPaths bool

	// goal is where a search from a function's entry is going, and arrived is the state there.
	goal    Site
	arrived *State
	// regs are the registers at the start, for as long as there is only one path. They may be nil.
	regs *target.Registers
	// staysNative keeps following code that has call frame information.
	staysNative bool

	// ends has, by instruction, the returns and the jumps to unknown or described code.
	ends map[target.Addr]*end
	// gap is the last instruction before the goal that nothing falls through to.
	gap target.Addr
	// written lists the registers that any instruction has changed.
	written target.RegSet
	// startIsUnproven ends the search as soon as its start turns out to lie within a frame.
	startIsUnproven bool
	// current and buffer are scratch space.
	current State
	buffer  []isa.Change
}

// An end is a place where a path leaves the code that is followed. Scratch holds where it leads.
type end struct {
	*State
	pc      target.Addr
	control isa.Control
	popped  int64
	// layout is that of the described code at destination, to which a jump leads.
	layout      *machine.Layout
	destination target.Addr
	// through is the pointer that a jump reads, if a callee-saved register holds it.
	through *isa.Operand
}

func (c *Code) search(start target.Addr, first *State) *search {
	s := &search{
		Code: c, limit: min(c.Steps+maxSteps, maxTotalSteps), heads: map[target.Addr]*State{}, ends: map[target.Addr]*end{},
		waiting: map[target.Addr]*State{}, passed: map[target.Addr]bool{},
	}
	s.enter(start, first)
	return s
}

// enter adds a path to pc.
func (s *search) enter(pc target.Addr, state *State) {
	switch known := s.heads[pc]; {
	case known == nil:
		s.heads[pc] = state.clone()
		s.heads[pc].round = s.round
	case !s.keepsAllPaths && known.round < s.round && known.sp().term == state.sp().term && known.sp() != state.sp():
		return // one of its further calls does not return, or pops arguments
	default:
		if s.Steps += len(state.stores) / storesPerStep; !known.join(state) {
			return
		}
	}
	if i, isOpen := slices.BinarySearch(s.open, pc); !isOpen {
		s.open = slices.Insert(s.open, i, pc)
	}
}

// settle follows all paths as far as the calls that have not been passed. It fails if that is too much work.
func (s *search) settle() bool {
	for len(s.open) > 0 && s.Steps < s.limit {
		pc := s.open[0]
		s.open = s.open[1:]
		s.heads[pc].ownsStores = false
		s.current = *s.heads[pc]
		s.follow(pc, &s.current)
		s.regs = nil
	}
	return s.Steps < s.limit
}

func (s *search) abandon() { s.limit, s.arrived = 0, nil }

// passCalls begins the next round, and reports whether there is one.
func (s *search) passCalls() bool {
	s.round++
	for _, ret := range slices.Sorted(maps.Keys(s.waiting)) {
		s.passed[ret] = true
		s.enter(ret, s.waiting[ret])
	}
	clear(s.waiting)
	return len(s.open) > 0
}

// follow runs the instructions from pc to the next head.
func (s *search) follow(pc target.Addr, state *State) {
	for ; s.Steps < s.limit; s.Steps++ {
		in := s.Machine.Decode(pc, s.buffer[:0])
		s.buffer = in.Changes
		if s.goal.Interrupted && (pc == s.goal.PC || in.Control == isa.Trap && in.Next == s.goal.PC && s.Machine.MayFollowTrap(in.Next)) {
			s.arrived = joined(s.arrived, state)
		}
		if s.written |= state.run(&in); in.Control != isa.Return {
			state.noteSP(pc)
		}
		if in.Control != isa.Continue {
			s.Steps++
			s.transfer(pc, &in, state)
			return
		}
		if pc = in.Next; s.heads[pc] != nil {
			s.enter(pc, state)
			return
		}
	}
}

func joined(known, state *State) *State {
	if known == nil {
		return state.clone()
	}
	known.join(state)
	return known
}

func (s *search) transfer(pc target.Addr, in *isa.Instruction, state *State) {
	switch in.Control {
	case isa.Call:
		s.call(in.Next, state)
		return
	case isa.Branch:
		s.enter(in.Next, state)
		s.jump(pc, in, state)
		return
	case isa.Jump:
		s.jump(pc, in, state)
	case isa.Return:
		if depth, fixed := state.Depth(); s.startIsUnproven && fixed && depth < -target.WordSize {
			s.abandon()
		}
		s.end(pc, state.operand(in.To), end{State: state, control: isa.Return, popped: in.Popped})
	}
	if in.Next <= s.goal.PC {
		s.gap = max(s.gap, in.Next)
	}
}

func (s *search) call(ret target.Addr, state *State) {
	if depth, fixed := state.Depth(); s.startIsUnproven && fixed && depth <= 0 {
		s.abandon()
		return
	}
	state.call()
	if s.goal == (Site{PC: ret}) {
		s.arrived = joined(s.arrived, state)
	}
	state.regs[s.Arch.SP], state.PastCall = state.sp().plus(s.Machine.Popped(ret)), true
	if s.passed[ret] {
		s.enter(ret, state)
	} else {
		s.waiting[ret] = joined(s.waiting[ret], state)
	}
}

func (s *search) jump(pc target.Addr, in *isa.Instruction, state *State) {
	regs, to := s.regs, state.operand(in.To)
	if regs == nil {
		regs = new(target.Registers)
	}
	if s.isReturn(in, to, state) {
		s.end(pc, to, end{State: state, control: isa.Return})
		return
	}
	destination, known := to.evaluate(regs, s.read)
	if !known {
		found := end{State: state, control: isa.Jump}
		if c := in.Changes; len(c) == 1 && c[0].A.Scale == 0 && s.Arch.CalleeSaved().Has(c[0].A.Reg) {
			found.through = new(c[0].A)
		}
		s.end(pc, to, found)
		return
	}
	if !s.staysNative {
		if layout, ok := s.Described(destination); ok {
			s.end(pc, to, end{State: state, control: isa.Jump, layout: &layout, destination: destination})
			return
		}
	}
	s.enter(destination, state)
}

// isReturn reports whether a jump goes to the link register, or to the word that was last taken off the stack.
func (s *search) isReturn(jump *isa.Instruction, to value, state *State) bool {
	if s.Arch.HasLR {
		return jump.To.Reg == s.Arch.LR || to == state.link()
	}
	from, isLoaded := to.term.(loaded)
	return isLoaded && to.offset == 0 && from.addr == state.sp().plus(-target.WordSize)
}

func (s *search) end(pc target.Addr, to value, found end) {
	found.State, found.pc = found.clone(), pc
	found.regs[isa.Scratch] = to
	if known := s.ends[pc]; known != nil {
		if known.regs[isa.Scratch] != to {
			found.regs[isa.Scratch], found.layout = unknown, nil
		}
		found.join(known.State)
	}
	s.ends[pc] = &found
}

func (s *search) sortedEnds() []*end {
	var ends []*end
	for _, pc := range slices.Sorted(maps.Keys(s.ends)) {
		ends = append(ends, s.ends[pc])
	}
	return ends
}

func (c *Code) read(addr target.Addr) (target.Addr, bool) {
	word, err := c.Mem.Word(addr)
	return word, err == nil
}
