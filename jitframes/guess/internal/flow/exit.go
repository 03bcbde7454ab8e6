package flow

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// maxExits bounds the different exits that are listed for a site.
const maxExits = 16

// An Exit gives a caller's registers in terms of the frame's own.
type Exit struct {
	*State
	pc value
	// popped is how far above the state's sp the return leaves sp.
	popped int64
	// Native means that the code jumps to a native function, which then returns.
	Native bool
	// isFirst means that it was found before any call was passed.
	isFirst bool
}

// Exits lists the ways in which a frame can return: those that pass the fewest calls,
// or with all the others too. The frame's callee has taken popped bytes off the stack.
// regs may be nil, and otherwise show where a first jump leads.
func (c *Code) Exits(site Site, popped int64, regs *target.Registers, all bool) (exits []*Exit) {
	first := newState(c.Arch)
	if !site.Interrupted {
		first.call()
		first.regs[c.Arch.SP] = first.sp().plus(popped)
	}
	first.PastCall = !site.Interrupted || c.Machine.MayFollowTrap(site.PC)
	s := c.search(site.PC, first)
	s.regs = regs
	for s.settle() {
		for _, end := range s.sortedEnds() {
			exit := s.exit(end)
			if exit != nil && !exit.pc.isUnknown() && len(exits) < maxExits && !slices.ContainsFunc(exits, exit.isLike) {
				exits = append(exits, exit)
			}
		}
		if len(exits) > 0 && !all || !s.passCalls() {
			break
		}
	}
	return exits
}

func (e *Exit) isLike(other *Exit) bool {
	return e.pc == other.pc && e.sp() == other.sp() && e.Native == other.Native
}

// exit returns nil for a jump that may stay within its frame.
func (s *search) exit(end *end) *Exit {
	exit := &Exit{State: end.clone(), pc: end.regs[isa.Scratch], popped: end.popped, isFirst: s.round == 0}
	if end.layout != nil {
		exit.leave(end.layout)
		// Code may jump to a handler that never returns, and leave its frame on the stack.
		exit.PastCall = exit.PastCall || !s.mayReturn(end.destination)
	} else if end.control != isa.Return {
		return nil
	}
	return exit
}

// mayReturn reports whether native code comes to a return of its own, or to a jump that may lead to one.
func (c *Code) mayReturn(pc target.Addr) bool {
	s := c.search(pc, newState(c.Arch))
	s.staysNative = true
	layout, _ := c.Described(pc)
	for s.settle() {
		for _, end := range s.ends {
			exit := s.exit(end)
			// A jump with more on the stack than at an earlier call is the next function's.
			if exit == nil && (!end.hasCalled || end.sp().offset >= end.called) {
				return true
			}
			if exit != nil && exit.sp() == initialValue(layout.Base).plus(layout.Offset) && !exit.CallsUnframed() {
				return true
			}
		}
		if !s.passCalls() {
			break
		}
	}
	return false
}

// leave takes down the frame that a layout describes.
func (e *Exit) leave(layout *machine.Layout) {
	cfa := e.regs[layout.Base].plus(layout.Offset)
	e.Native, e.regs[e.arch.SP], e.pc = true, cfa, unknown
	for reg := range layout.ReturnIn.All() {
		e.pc = e.regs[reg]
	}
	for reg := range (e.arch.CalleeSaved() &^ layout.Unchanged).All() {
		e.regs[reg] = unknown
	}
	for _, slot := range layout.Saved {
		if word := e.load(cfa.plus(slot.Offset)); slot.Reg == e.arch.PC {
			e.pc = word
		} else {
			e.regs[slot.Reg] = word
		}
	}
}

// CallsUnframed reports whether a call on the way is made with no frame left. If that
// call never returns, the exit is just the next function's.
func (e *Exit) CallsUnframed() bool {
	frame := e.sp()
	if from, isLoaded := e.pc.term.(loaded); isLoaded && !e.arch.HasLR {
		frame = from.addr
	}
	return e.hasCalled && frame.term == initial(e.arch.SP) && frame.offset <= e.called
}

// ReadsSize reports whether the way to the exit passes no further call, and takes the frame's
// size or end from a word of the frame itself.
func (e *Exit) ReadsSize() bool {
	from, isLoaded := e.pc.term.(loaded)
	return isLoaded && e.isFirst && from.addr.readsStack(e.arch)
}

// Reloaded lists the callee-saved registers that the way to the exit loads.
func (e *Exit) Reloaded() (regs target.RegSet) {
	for reg := range e.arch.CalleeSaved().All() {
		if !e.Keeps(reg) {
			regs |= target.SetOf(reg)
		}
	}
	return regs
}

// TakesDown reports whether the exit takes down just the frame that an entry has built, and
// so returns to that entry's caller. restored lists the registers that get their values back.
func (e *Exit) TakesDown(built *State) (restored target.RegSet, ok bool) {
	if built.substitute(e.pc) != built.link() {
		return 0, false
	}
	// Only where a call pushes its return address does that show the caller's sp.
	if e.arch.HasLR && built.substitute(e.sp()) != initialValue(e.arch.SP) {
		return 0, false
	}
	for reg := range e.arch.CalleeSaved().All() {
		isSaved := slices.ContainsFunc(built.stores, func(s store) bool { return s.word == initialValue(reg) })
		switch reloads := e.isKept(reg) && !e.Keeps(reg); {
		case built.substitute(e.regs[reg]) == initialValue(reg):
			restored |= target.SetOf(reg)
		case reloads && built.PastCall:
			// A row of functions that never return can add up to a frame of any size, but not to its saved registers.
			return 0, false
		case reloads && !isSaved && !built.Keeps(reg) && e.arch.RedZone != 0:
			restored |= target.SetOf(reg) // it was saved below sp, before the entry
		}
	}
	return restored, true
}

// A Caller is what an Exit comes to for one frame.
type Caller struct {
	// Regs has the pc, the sp before the call, and the callee-saved registers that are known.
	Regs target.Registers
	// Slot is where the return address lies, or zero if it is in a register.
	Slot target.Addr
	// Popped is how many bytes of arguments the return takes off the stack.
	Popped int64
}

// Caller works the exit out for a frame. It reads only that frame's part of the stack.
func (e *Exit) Caller(mem *target.Memory, regs *target.Registers) (caller Caller, ok bool) {
	arch := e.arch
	sp, _ := regs.Get(arch.SP)
	var highest target.Addr
	read := func(addr target.Addr) (target.Addr, bool) {
		word, err := mem.Word(addr)
		highest = max(highest, addr)
		return word, err == nil && addr >= sp-arch.RedZone && !e.willWrite(addr, regs)
	}
	pc, hasPC := e.pc.evaluate(regs, read)
	cfa, hasCFA := e.sp().evaluate(regs, read)
	if from, isLoaded := e.pc.term.(loaded); isLoaded && hasPC {
		caller.Slot, _ = from.addr.evaluate(regs, read)
	}
	if caller.Slot != 0 && !arch.HasLR {
		if hasCFA {
			caller.Popped = int64(cfa-caller.Slot) - target.WordSize + e.popped
		}
		cfa, hasCFA = caller.Slot+target.WordSize, caller.Slot >= sp
	}
	if !hasPC || !hasCFA || cfa < sp || highest >= cfa && highest != caller.Slot && arch.HasLR || e.pc.term == nil {
		return Caller{}, false
	}
	caller.Regs.Set(arch.PC, pc)
	caller.Regs.Set(arch.SP, cfa)
	for reg := range arch.CalleeSaved().All() {
		highest = 0
		if word, ok := e.regs[reg].evaluate(regs, read); ok && highest < cfa && e.isKept(reg) {
			caller.Regs.Set(reg, word)
		}
	}
	return caller, true
}

// isKept tells a register that is left alone or restored from one that is given a new value.
func (e *Exit) isKept(reg target.Reg) bool {
	_, isLoaded := e.regs[reg].term.(loaded)
	return e.Keeps(reg) || isLoaded && e.regs[reg].offset == 0
}

// willWrite reports whether the way to the exit stores to addr through sp and loads it
// through the frame pointer, or the other way round. Memory does not yet hold that word.
func (e *Exit) willWrite(addr target.Addr, regs *target.Registers) bool {
	for _, store := range e.stores {
		reg, isInitial := store.addr.term.(initial)
		if base, known := regs.Get(target.Reg(reg)); isInitial && known && base.Add(store.addr.offset) == addr {
			return !e.isSource(store.addr)
		}
	}
	return false
}

// isSource reports whether the return address or a register was read from addr before any store there.
func (e *Exit) isSource(addr value) bool {
	word := value{term: loaded{addr}}
	return e.pc == word || slices.Contains(e.regs[:], word)
}
