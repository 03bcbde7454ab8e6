package flow

import (
	"cmp"
	"iter"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// MaxFunctionSize bounds how far before a site its function is looked for.
const MaxFunctionSize = limits.GuessedFunction

// An Entry is a place where a function starts.
type Entry struct {
	PC target.Addr
	// Called means that a call leads there. Otherwise it only looks like a prologue.
	Called bool
}

func (c *Code) searchFrom(entry Entry, site Site) *search {
	first := newState(c.Arch)
	first.isEntry = true
	s := c.search(entry.PC, first)
	s.goal, s.startIsUnproven = site, !entry.Called
	return s
}

// Built returns the frame that the code from entry may have built when it is at site, or nil.
// It takes an unknown jump to lead to any code that nothing else leads to, so its answer
// serves only to confirm an Exit. returns means that the entry was seen to be a whole function's.
func (c *Code) Built(entry Entry, site Site) (built *State, returns bool) {
	s, _ := c.searchThroughTables(entry, site)
	return s.arrived, s.returns()
}

// searchThroughTables also returns the jump that it took for a table's, if any.
func (c *Code) searchThroughTables(entry Entry, site Site) (s *search, dispatch *end) {
	s = c.searchFrom(entry, site)
	for s.settle() && s.arrived == nil {
		if s.passCalls() {
			continue
		}
		if dispatch == nil {
			// One that lies further on may be the next function's.
			dispatch = cmp.Or(s.dispatchWithin(entry.PC, site.PC), s.dispatch())
		}
		// A jump with no frame may be a tail call.
		if dispatch == nil || dispatch.sp() == initialValue(c.Arch.SP) || s.gap <= entry.PC || site.PC-entry.PC > MaxFunctionSize || s.heads[s.gap] != nil {
			break
		}
		s.enter(s.gap, dispatch.State)
	}
	if s.Steps >= s.limit {
		s.arrived, s.ends = nil, nil
	}
	return s, dispatch
}

// returns reports whether some path has come back to the entry's caller.
func (s *search) returns() bool {
	for _, end := range s.ends {
		if end.control == isa.Return && end.regs[isa.Scratch] == end.link() {
			return true
		}
	}
	return false
}

// An Arrival is the frame that every path from an entry has built when it comes to a site.
type Arrival struct {
	*State
	// written lists the registers that any of the entry's code changes.
	written target.RegSet
	// JumpsUnframed means that the code also jumps on with sp back where it started. So the
	// entry may be no function's, but a place within a larger frame.
	JumpsUnframed bool
}

// Arrive follows all paths from entry. It returns nil if none leads to site.
func (c *Code) Arrive(entry Entry, site Site) *Arrival {
	s := c.searchFrom(entry, site)
	s.keepsAllPaths = true
	for s.settle() {
		if s.passCalls() {
			continue
		}
		if s.arrived == nil && entry.Called {
			return c.arriveByTable(entry, site)
		} else if s.arrived == nil {
			break
		}
		arrival := &Arrival{State: s.arrived, written: s.written}
		for _, end := range s.ends {
			depth, fixed := end.Depth()
			arrival.JumpsUnframed = arrival.JumpsUnframed || fixed && depth <= 0 && s.exit(end) == nil
		}
		return arrival
	}
	return nil
}

// arriveByTable is for a case of a switch in a loop, which only an unknown jump leads to. That
// the case belongs to the jump is shown by its coming back there, with the same frame.
func (c *Code) arriveByTable(entry Entry, site Site) *Arrival {
	behind, dispatch := c.searchThroughTables(entry, site)
	if behind.arrived == nil || dispatch == nil {
		return nil
	}
	for ahead := c.search(site.PC, newState(c.Arch)); ahead.settle(); {
		if back := ahead.ends[dispatch.pc]; back != nil {
			if _, fixed := dispatch.Depth(); !fixed || behind.arrived.substitute(back.sp()) != dispatch.sp() {
				break
			}
			return &Arrival{State: behind.arrived, written: c.Arch.Preserved}
		}
		if !ahead.passCalls() {
			break
		}
	}
	return nil
}

// Exit returns the way back that a frame's making shows, by sp or by the frame pointer. It may be nil.
func (a *Arrival) Exit(base target.Reg) *Exit {
	arch := a.arch
	if a.regs[base].term != initial(arch.SP) {
		return nil
	}
	entrySP := initialValue(base).plus(-a.regs[base].offset)
	// find says where a first value is now.
	find := func(first value) (value, bool) {
		for _, store := range a.stores {
			if store.word == first && store.addr.term == initial(arch.SP) {
				return value{term: loaded{entrySP.plus(store.addr.offset)}}, true
			}
		}
		return unknown, false
	}
	exit := &Exit{State: newState(arch)}
	for reg := range arch.CalleeSaved().All() {
		if saved, ok := find(initialValue(reg)); ok || a.written.Has(reg) {
			exit.regs[reg] = saved
		}
	}
	exit.regs[arch.SP] = entrySP
	pc, saved := find(a.link())
	switch {
	case !arch.HasLR && a.load(initialValue(arch.SP)) == a.link() && a.sp().offset <= 0:
		exit.pc, exit.regs[arch.SP] = value{term: loaded{entrySP}}, entrySP.plus(target.WordSize)
	case arch.HasLR && saved:
		exit.pc = pc
	case arch.HasLR && a.Keeps(arch.LR):
		exit.pc = a.link()
	default:
		return nil
	}
	return exit
}

// Reaches reports whether the code from start comes to site without a call, and if so in
// what state. escapes means that it also comes to an unknown jump that is no return.
func (c *Code) Reaches(start target.Addr, site Site) (state *State, escapes bool) {
	s := c.search(start, newState(c.Arch))
	s.goal = site
	if !s.settle() {
		return s.arrived, true
	}
	return s.arrived, s.dispatch() != nil
}

// Prologues yields, nearest first, the places up to reach bytes before pc at which a frame may be begun.
func (c *Code) Prologues(pc target.Addr, reach target.Addr) iter.Seq[target.Addr] {
	const bytesPerStep = 8
	return func(yield func(target.Addr) bool) {
		for at := pc - 1; pc-at <= reach; at-- {
			if at%bytesPerStep == 0 {
				c.Steps++
			}
			if at == pc-1 || (at+1)%target.PageSize == 0 {
				if _, err := c.Mem.Bytes(at, 1); err != nil {
					return
				}
			}
			if c.Machine.MayBeginFrame(at) && !yield(at) {
				return
			}
		}
	}
}

// MayJumpTo reports whether any bytes within reach of pc read as a direct jump or branch to it.
func (c *Code) MayJumpTo(pc, reach target.Addr) bool {
	var in isa.Instruction
	for at := pc - reach; at != pc+reach; at++ {
		in = c.Machine.Decode(at, in.Changes[:0])
		if c.Steps++; in.JumpTarget() == pc {
			return true
		}
	}
	return false
}

// Callees lists where the call before ret may have led, as far as its own instructions and
// the few before them show.
func (c *Code) Callees(ret target.Addr) (callees []target.Addr) {
	const reach = 32
	if callee, _ := c.Machine.CallBefore(ret); callee != 0 {
		return []target.Addr{callee}
	}
	for start := ret - reach; start < ret; start++ {
		callee, ok := c.calleeSince(start, ret).evaluate(new(target.Registers), c.read)
		if ok && !slices.Contains(callees, callee) {
			callees = append(callees, callee)
		}
	}
	return callees
}

// CalledRegister returns the register through which the call before ret went, if it did.
func (c *Code) CalledRegister(ret, callSize target.Addr) (target.Reg, bool) {
	reg, ok := c.calleeSince(ret-callSize, ret).term.(initial)
	return target.Reg(reg), ok
}

// calleeSince runs straight from start to a call that ends at ret. The result is unknown if there is none.
func (c *Code) calleeSince(start, ret target.Addr) value {
	state := newState(c.Arch)
	for pc := start; pc < ret; c.Steps++ {
		in := c.Machine.Decode(pc, nil)
		if state.run(&in); in.Control == isa.Call && in.Next == ret {
			return state.operand(in.To)
		}
		if pc = in.Next; in.Control != isa.Continue {
			break
		}
	}
	return unknown
}
