package machine

import (
	"iter"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// maxPathSteps bounds the instructions that one search looks at.
const maxPathSteps = 1 << 14

// A symbolic is a value in terms of the registers at the start of a path. The zero value is unknown.
type symbolic struct {
	offset int32
	kind   symbolicKind
	base   target.Reg
}

type symbolicKind uint8

const (
	number     symbolicKind = iota + 1 // offset
	fromBase                           // base + offset
	loadedFrom                         // the word at base + offset
)

func initial(reg target.Reg) symbolic { return symbolic{kind: fromBase, base: reg} }

func (v symbolic) known() bool                { return v.kind != 0 }
func (v symbolic) isFrom(reg target.Reg) bool { return v.kind == fromBase && v.base == reg }

func (v symbolic) plus(n int64) symbolic {
	sum := int64(v.offset) + n
	if v.kind != number && v.kind != fromBase && n != 0 || sum != int64(int32(sum)) {
		return symbolic{}
	}
	v.offset = int32(sum)
	return v
}

// isAtOrBelow also holds for an unknown address, as after alloca.
func (v symbolic) isAtOrBelow(other symbolic) bool {
	return v.kind != fromBase || other.isFrom(v.base) && v.offset <= other.offset
}

// symbolicRegs holds each register that an instruction can name.
type symbolicRegs [isa.Zero + 1]symbolic

func (r *symbolicRegs) operand(o isa.Operand) symbolic {
	base := r[o.Reg]
	if o.Scale != 0 {
		return symbolic{}
	} else if o.Reg == isa.Zero {
		base = symbolic{kind: number}
	}
	return base.plus(o.Offset)
}

// result is what a change gives its register, if that is a number or a known distance from another register.
func (r *symbolicRegs) result(c *isa.Change) symbolic {
	switch a, b := r.operand(c.A), r.operand(c.B); {
	case c.Op >= isa.Select || b.kind != number:
	case a.kind == number:
		return symbolic{kind: number}.plus(c.Op.Apply(c.Size, int64(a.offset), int64(b.offset)))
	case c.Op <= isa.Subtract && c.Size == target.WordSize:
		return a.plus(c.Op.Apply(c.Size, 0, int64(b.offset)))
	}
	return symbolic{}
}

// A path is what one way through the code has done to the registers and the stack.
type path struct {
	arch *target.Arch
	pc   target.Addr
	regs symbolicRegs
	// saved says where the initial value of a register is kept, until that is loaded again.
	saved symbolicRegs
	// restored registers have been saved and loaded again.
	restored target.RegSet
	stores   *pathStore
	// called is the highest sp at a call.
	called symbolic
}

// A pathStore is the latest in a list, which paths share up to where they part.
type pathStore struct {
	at, value symbolic
	earlier   *pathStore
}

func (c Code) newPath(pc target.Addr) path {
	p := path{arch: c.arch, pc: pc}
	for reg := range isa.Scratch {
		p.regs[reg] = initial(reg)
	}
	return p
}

func (p *path) sp() symbolic { return p.regs[p.arch.SP] }

// call forgets what a callee may change.
func (p *path) call() {
	for reg := range p.arch.PC {
		if reg != p.arch.SP && !p.arch.Preserved.Has(reg) {
			p.regs[reg] = symbolic{}
		}
	}
	if !p.sp().isAtOrBelow(p.called) {
		p.called = p.sp()
	}
}

// run applies an instruction, and moves to the next in memory.
func (p *path) run(in *isa.Instruction) {
	p.pc = in.Next
	if c := in.Comparison(); c != nil && probesStack(p.arch, c) {
		p.regs[p.arch.SP] = symbolic{}
	}
	for i := range in.Changes {
		if c := &in.Changes[i]; c.Op == isa.Load || c.Op == isa.Store {
			p.transfer(c)
		} else {
			p.regs[c.Reg] = p.regs.result(c)
		}
	}
	for reg := range in.Clobbers.All() {
		p.regs[reg] = symbolic{}
	}
	if in.Control == isa.Call {
		p.call()
	}
}

// probesStack reports whether a comparison is of sp with a register, as in a loop that takes a large frame page by page.
func probesStack(arch *target.Arch, c *isa.Change) bool {
	return c.Op == isa.Subtract && max(c.A.Reg, c.B.Reg) < isa.Scratch && (c.A.Reg == arch.SP || c.B.Reg == arch.SP)
}

// transfer loads or stores a register. Of stores it notes only those that can be saving one for the caller.
func (p *path) transfer(c *isa.Change) {
	at := p.regs.operand(c.A)
	onStack := c.Size == target.WordSize && (at.isFrom(p.arch.SP) || at.isFrom(p.arch.FP))
	switch reg := c.Reg; {
	case c.Op == isa.Store:
		reg, value := c.B.Reg, p.regs.operand(c.B)
		if onStack && reg < isa.Scratch && (p.arch.Preserved.Has(reg) || reg == p.arch.LR && p.arch.HasLR || value == initial(reg) && !p.arch.HasLR) {
			p.stores = &pathStore{at, value, p.stores}
			if value == initial(reg) && !p.saved[reg].known() {
				p.saved[reg] = at
			}
		}
	case !onStack, p.saved[reg].known() && p.saved[reg].base != at.base: // through sp and fp, this may be the same slot
		p.regs[reg] = symbolic{}
	default:
		if p.regs[reg] = p.load(at); p.regs[reg] == initial(reg) {
			p.saved[reg], p.restored = symbolic{}, p.restored|target.SetOf(reg)
		}
	}
}

func (p *path) load(at symbolic) symbolic {
	for store := p.stores; store != nil; store = store.earlier {
		if store.at == at {
			return store.value
		}
	}
	at.kind = loadedFrom
	return at
}

// isAt reports whether a frame at pc is running in, the path's next instruction.
func (p *path) isAt(in *isa.Instruction, pc target.Addr, interrupted bool) bool {
	if interrupted {
		return p.pc == pc
	}
	return in.Control == isa.Call && in.Next == pc
}

// A search visits each instruction between two addresses at most once.
type search struct {
	Code
	low, high target.Addr
	seen      map[target.Addr]bool
}

func (c Code) search(low, high target.Addr) search {
	return search{c, low, high, map[target.Addr]bool{}}
}

// from yields each path with the instruction that it is about to run. Paths through
// fewer calls come first, since what follows a call that never returns is unrelated code.
func (s search) from(first path) iter.Seq2[*path, *isa.Instruction] {
	return func(yield func(*path, *isa.Instruction) bool) {
		var p path
		var in isa.Instruction
		for open, afterCalls := []path{first}, []path(nil); len(open)+len(afterCalls) > 0; {
			if len(open) > 0 {
				p, open = open[len(open)-1], open[:len(open)-1]
			} else {
				p, afterCalls = afterCalls[0], afterCalls[1:]
				p.regs[s.arch.SP] = p.sp().plus(s.Popped(p.pc))
			}
			for s.low <= p.pc && p.pc < s.high && !s.seen[p.pc] && len(s.seen) < maxPathSteps {
				s.seen[p.pc] = true
				if in = s.Decode(p.pc, in.Changes[:0]); !yield(&p, &in) {
					return
				}
				if p.run(&in); in.JumpTarget() != 0 {
					open = append(open, p)
					open[len(open)-1].pc = in.JumpTarget()
				}
				if in.Control == isa.Call {
					afterCalls = append(afterCalls, p)
				}
				if in.Control == isa.Call || !in.FallsThrough() {
					break
				}
			}
		}
	}
}
