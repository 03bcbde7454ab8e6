package flow

import (
	"math/bits"
	"slices"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// maxStores bounds the words of memory that a state keeps track of.
const maxStores = 256

// A State is what holds at one instruction, on every path that was followed to it.
type State struct {
	arch *target.Arch
	regs [isa.Scratch + 1]value
	// stores has the stack's words and the globals that were written. Copies of a state share it.
	stores []store
	// ownsStores means that no other state has this list.
	ownsStores bool
	// overflowed means that stores is not the whole list.
	overflowed bool
	// isEntry means that the flow began with a function, so that nothing of use lies below its first sp.
	isEntry bool
	// called is the highest sp at a call, as an offset from the first, if hasCalled.
	called    int64
	hasCalled bool
	// PastCall means that every path here goes on after a call, which may never return.
	PastCall bool
	// Released is the instruction that raised sp to highest, the most so far. It is zero if none has.
	Released target.Addr
	highest  value
	// round is that of the search in which a head was first reached.
	round int
}

type store struct{ addr, word value }

func newState(arch *target.Arch) *State {
	s := &State{arch: arch, highest: initialValue(arch.SP)}
	for reg := range s.regs {
		s.regs[reg] = initialValue(target.Reg(reg))
	}
	return s
}

func (s *State) clone() *State {
	s.ownsStores = false
	copied := *s
	return &copied
}

func (s *State) sp() value { return s.regs[s.arch.SP] }

func (s *State) operand(o isa.Operand) value {
	v := value{offset: o.Offset}
	if o.Reg != isa.Zero {
		v = s.regs[o.Reg].plus(o.Offset)
	}
	if o.Scale == 0 || o.Index == isa.Zero || v.isUnknown() {
		return v
	}
	return compute(isa.Add, v, compute(isa.ShiftLeft, s.regs[o.Index], value{offset: int64(bits.TrailingZeros8(o.Scale))}))
}

// run makes the changes of an instruction, and returns the registers that it writes.
// It follows only whole words, and the operations with which code measures its stack.
func (s *State) run(in *isa.Instruction) (written target.RegSet) {
	if in.Comparison() != nil {
		return 0
	}
	for i := range in.Changes {
		c := &in.Changes[i]
		if c.Reg == isa.Zero {
			s.write(in.PC, c)
			continue
		}
		// It may be a frame's size, which is given back later.
		mayBeSize := c.Reg == s.arch.SP || (c.Op == isa.Move || c.Op == isa.Load) && s.arch.CalleeSaved().Has(c.Reg)
		switch written |= target.SetOf(c.Reg); {
		case c.Size != target.WordSize || c.Op > isa.ShiftRight && c.Op != isa.Load:
			s.regs[c.Reg] = unknown
		case c.Op == isa.Load:
			if s.regs[c.Reg] = s.load(s.operand(c.A)); mayBeSize {
				s.name(in.PC, c.Reg)
			}
		default:
			if mayBeSize {
				s.name(in.PC, c.A.Reg)
				s.name(in.PC, c.B.Reg)
			}
			if a := s.operand(c.A); c.Op == isa.Move {
				s.regs[c.Reg] = a
			} else {
				s.regs[c.Reg] = compute(c.Op, a, s.operand(c.B))
			}
		}
	}
	for reg := range in.Clobbers.All() {
		s.regs[reg] = unknown
	}
	return written | in.Clobbers
}

// write makes a change to memory.
func (s *State) write(pc target.Addr, c *isa.Change) {
	if c.Op == isa.Store && c.Size == target.WordSize {
		if c.A.Reg == s.arch.SP {
			s.name(pc, c.A.Reg)
		}
		s.store(s.operand(c.A), s.operand(c.B))
	} else if c.Op >= isa.Store {
		at := s.operand(c.A)
		for offset := -(at.offset & (target.WordSize - 1)); offset < int64(c.Size); offset += target.WordSize {
			s.store(at.plus(offset), unknown)
		}
	}
}

// noteSP keeps Released up to date after the instruction at pc.
func (s *State) noteSP(pc target.Addr) {
	sp := s.sp()
	if _, isInitial := sp.term.(initial); isInitial && sp.term != s.highest.term || sp.term == s.highest.term && sp.offset > s.highest.offset {
		s.Released, s.highest = pc, sp
	}
}

// name lets an unknown register's value be told from others.
func (s *State) name(pc target.Addr, reg target.Reg) {
	if reg != isa.Zero && s.regs[reg].isUnknown() {
		s.regs[reg] = value{term: opaque{pc, reg}}
	}
}

// call gives up what a callee may change.
func (s *State) call() {
	for reg := range s.arch.PC {
		if reg != s.arch.SP && !s.arch.Preserved.Has(reg) {
			s.regs[reg] = unknown
		}
	}
	if depth, fixed := s.Depth(); fixed {
		s.noteCall(-depth)
	}
}

func (s *State) noteCall(sp int64) (changed bool) {
	if changed = !s.hasCalled || sp > s.called; changed {
		s.called, s.hasCalled = sp, true
	}
	return changed
}

func (s *State) find(addr value) int {
	for i := range s.stores {
		if at := &s.stores[i].addr; at.offset == addr.offset && at.term == addr.term {
			return i
		}
	}
	return -1
}

func (s *State) load(addr value) value {
	if i := s.find(addr); i >= 0 {
		return s.stores[i].word
	}
	if s.overflowed || s.isLocal(addr) {
		return unknown
	}
	return loadedFrom(addr)
}

// isLocal reports whether the word at addr is unknown unless stores has it.
func (s *State) isLocal(addr value) bool {
	return s.isEntry && (addr.term != initial(s.arch.SP) || addr.offset < 0) && addr.term != nil
}

// store takes a write through any other pointer to miss the words that link frames.
func (s *State) store(addr, word value) {
	t := addr.term
	if addr.isUnknown() || t != nil && t != s.sp().term && t != initial(s.arch.SP) && t != initial(s.arch.FP) {
		return
	}
	if !word.isUnknown() && word.term != nil || !s.isLocal(addr) || s.find(addr) >= 0 {
		s.record(addr, word)
	}
}

func (s *State) record(addr, word value) {
	if !s.ownsStores {
		s.stores, s.ownsStores = slices.Clone(s.stores), true
	}
	if i := s.find(addr); i >= 0 {
		s.stores[i].word = word
	} else if len(s.stores) < maxStores {
		s.stores = append(s.stores, store{addr, word})
	} else {
		s.overflowed = true
	}
}

// join keeps what holds also for another path, and reports whether that is less.
func (s *State) join(other *State) (changed bool) {
	for reg := range s.arch.PC {
		if mine := &s.regs[reg]; !mine.isUnknown() && *mine != other.regs[reg] {
			*mine, changed = unknown, true
		}
	}
	changed = s.joinStores(other) || changed
	if changed {
		s.widen()
	}
	changed = other.hasCalled && s.noteCall(other.called) || changed
	changed = changed || s.PastCall && !other.PastCall || other.overflowed && !s.overflowed
	s.PastCall, s.overflowed = s.PastCall && other.PastCall, s.overflowed || other.overflowed
	return changed
}

// widen drops what cannot link frames, or each such value would cost a round through every loop.
func (s *State) widen() {
	for reg := range s.arch.PC {
		if reg != s.arch.SP && !s.mayLink(s.regs[reg]) {
			s.regs[reg] = unknown
		}
	}
	for _, store := range s.stores {
		if !store.word.isUnknown() && !s.mayLink(store.word) {
			s.record(store.addr, unknown)
		}
	}
}

// mayLink reports whether a value may be a return address, a saved register, or the place or size of a frame.
func (s *State) mayLink(v value) bool {
	switch t := v.term.(type) {
	case initial:
		return v.offset == 0 || t == initial(s.arch.SP) || t == initial(s.arch.FP)
	case loaded:
		return v.offset == 0 && (t.addr.term == initial(s.arch.SP) || t.addr.term == initial(s.arch.FP))
	}
	sp, _ := s.sp().term.(computed)
	return v.term != nil && (v.term == s.sp().term || v.term == sp.b.term)
}

func (s *State) joinStores(other *State) (changed bool) {
	for i, mine := range s.stores {
		if mine.word.isUnknown() || i < len(other.stores) && other.stores[i] == mine {
			continue
		}
		if other.load(mine.addr) != mine.word {
			s.record(mine.addr, unknown)
			changed = true
		}
	}
	for i, theirs := range other.stores {
		if s.overflowed || s.isLocal(theirs.addr) || i < len(s.stores) && s.stores[i].addr == theirs.addr {
			continue
		}
		if s.find(theirs.addr) < 0 {
			s.record(theirs.addr, unknown)
			changed = true
		}
	}
	return changed
}

// substitute restates in this state's terms a value from a flow that started here.
func (s *State) substitute(v value) value {
	switch t := v.term.(type) {
	case nil:
		return v
	case initial:
		return s.regs[t].plus(v.offset)
	case loaded:
		return s.load(s.substitute(t.addr)).plus(v.offset)
	case computed:
		return compute(t.op, s.substitute(t.a), s.substitute(t.b)).plus(v.offset)
	}
	return unknown
}

// link is the return address, as a function has it at its first instruction.
func (s *State) link() value {
	if s.arch.HasLR {
		return initialValue(s.arch.LR)
	}
	return value{term: loaded{initialValue(s.arch.SP)}}
}

// Depth is how far sp lies below where it started, if that is fixed.
func (s *State) Depth() (bytes int64, fixed bool) {
	return -s.sp().offset, s.sp().term == initial(s.arch.SP)
}

// Keeps reports whether a register has the value with which it started.
func (s *State) Keeps(reg target.Reg) bool { return s.regs[reg] == initialValue(reg) }

// HasFrameRecord reports whether the frame pointer points at its own first value,
// with the return address above that.
func (s *State) HasFrameRecord() bool {
	fp := s.regs[s.arch.FP]
	return fp.term == initial(s.arch.SP) && s.load(fp) == initialValue(s.arch.FP) && s.load(fp.plus(target.WordSize)) == s.link()
}
