package machine

import "github.com/jitbt/jitbt/internal/target"

// A symbolic is a value in terms of the registers at the start of a path.
type symbolic struct {
	offset int64
	kind   symbolicKind
	base   target.Reg
}

type symbolicKind uint8

const (
	anything   symbolicKind = iota
	number                  // offset
	fromBase                // base + offset
	loadedFrom              // the word at base + offset
)

func initial(reg target.Reg) symbolic { return symbolic{kind: fromBase, base: reg} }

func (v symbolic) plus(n int64) symbolic {
	if v.kind != number && v.kind != fromBase && n != 0 {
		return symbolic{}
	}
	v.offset += n
	return v
}

func (v symbolic) isFrom(reg target.Reg) bool { return v.kind == fromBase && v.base == reg }

// An a64Path is what one way through the code has done to the registers and the stack.
type a64Path struct {
	pc   target.Addr
	regs [target.XSP + 1]symbolic
	// saved says where the initial value of a register is kept, until that is loaded again.
	saved  [target.X30 + 1]symbolic
	stores *a64Store
}

// An a64Store is the latest in a list, which paths share up to where they part.
type a64Store struct {
	at, value symbolic
	earlier   *a64Store
}

func newA64Path(pc target.Addr) a64Path {
	p := a64Path{pc: pc}
	for reg := range p.regs {
		p.regs[reg] = initial(target.Reg(reg))
	}
	return p
}

// call forgets what a callee may change.
func (p *a64Path) call() {
	clear(p.regs[:target.X19])
	p.regs[target.X30] = symbolic{}
}

// get and set take register 31 for the zero register.
func (p *a64Path) get(reg target.Reg) symbolic {
	if reg == target.XSP {
		return symbolic{kind: number}
	}
	return p.regs[reg]
}

func (p *a64Path) set(reg target.Reg, value symbolic) {
	if reg != target.XSP {
		p.regs[reg] = value
	}
}

// run does what an instruction does, other than move the pc. Signing a register
// or checking its signature counts as no change.
func (p *a64Path) run(in a64) {
	switch {
	case in.isCall():
		p.call()
	case in.is(0x1c000000, 0x10000000):
		p.runImmediate(in)
	case in.is(0x0e000000, 0x0a000000):
		p.runRegisters(in)
	case in.is(0x0a000000, 0x08000000):
		p.runMemory(in)
	case in == a64Syscall:
		p.regs[target.X0] = symbolic{}
	case in.is(0xffa0f000, 0x04205000): // addvl, addpl: by the size of a vector
		p.regs[in.rd()] = symbolic{}
	case in.is(0xffe00000, 0xd5200000), // mrs
		in.is(0xbfe0ec00, 0x0e002c00),                                      // smov, umov
		in.is(0x7f20fc00, 0x1e200000) && 0b1110011>>in.field(16, 3)&1 != 0: // fcvt and fmov to a general register
		p.set(in.rd(), symbolic{})
	}
}

func (p *a64Path) runImmediate(in a64) {
	const wide, subtracts, setsFlags = 31, 30, 29
	switch {
	case in.is(0xbf800000, 0x91000000): // add, sub
		n := in.field(10, 12) << (12 * in.field(22, 1))
		if in.has(subtracts) {
			n = -n
		}
		p.regs[in.rd()] = p.regs[in.rn()].plus(n)
	case in.is(0x7f800000, 0x52800000): // movz
		p.set(in.rd(), symbolic{kind: number, offset: in.field(5, 16) << (16 * in.field(21, 2))})
	case in.is(0x7f800000, 0x72800000) && p.get(in.rd()).kind == number: // movk
		shift := 16 * in.field(21, 2)
		p.set(in.rd(), symbolic{kind: number, offset: p.get(in.rd()).offset&^(0xffff<<shift) | in.field(5, 16)<<shift})
	case in.has(wide) && (in.is(0x1f800000, 0x12000000) && in.field(setsFlags, 2) != 3 || in.is(0x3f800000, 0x11800000)):
		p.regs[in.rd()] = symbolic{} // and, orr, eor, addg and subg can write sp
	default:
		p.set(in.rd(), symbolic{})
	}
}

func (p *a64Path) runRegisters(in a64) {
	const subtracts = 30
	sum := func(left symbolic) symbolic {
		right := p.get(in.rm())
		if right.kind != number {
			return symbolic{}
		}
		if in.has(subtracts) {
			return left.plus(-right.offset)
		}
		return left.plus(right.offset)
	}
	switch {
	case in.is(0xffe0ffe0, 0xaa0003e0): // mov
		p.set(in.rd(), p.get(in.rm()))
	case in.is(0xbfe0fc00, 0x8b206000): // add and sub that can name sp
		p.regs[in.rd()] = sum(p.regs[in.rn()])
	case in.is(0xbfe00000, 0x8b200000): // the same, with a part of a register
		p.regs[in.rd()] = symbolic{}
	case in.is(0xbfe0fc00, 0x8b000000): // add, sub
		p.set(in.rd(), sum(p.get(in.rn())))
	case in.is(0xffe003ff, 0xeb2003ff): // cmp sp ends a loop that takes the stack page by page
		p.regs[target.XSP] = symbolic{}
	case in.is(0xffff0000, 0xdac10000), in.is(0x1fe00000, 0x1a400000): // pac, aut, xpac; ccmp
	default:
		p.set(in.rd(), symbolic{})
	}
}

// The ways in which a load or a store moves its base register.
const postIndex, preIndex = 1, 3

func (p *a64Path) runMemory(in a64) {
	const vector, loads = 26, 22
	size, isLoad := in.field(30, 2), in.field(loads, 2) != 0
	switch {
	case in.is(0x3a000000, 0x28000000): // ldp, stp
		scale := int64(4) << (size >> 1)
		if in.has(vector) {
			scale = 4 << size
		} else if size == 1 && !in.has(loads) { // stgp
			scale = 16
		}
		at := p.address(in.rn(), in.signed(15, 7)*scale, in.field(23, 2))
		if !in.has(vector) {
			p.transfer(in.rd(), at, in.has(loads), size == 2)
			p.transfer(in.rt2(), at.plus(scale), in.has(loads), size == 2)
		}
	case in.is(0xffc00000, 0xf9800000): // prfm
	case in.is(0x3f000000, 0x39000000): // ldr and str with a scaled offset
		p.transfer(in.rd(), p.regs[in.rn()].plus(in.field(10, 12)<<size), isLoad, size == 3)
	case in.is(0x3b200000, 0x38000000): // with a small signed one
		if at := p.address(in.rn(), in.signed(12, 9), in.field(10, 2)); !in.has(vector) {
			p.transfer(in.rd(), at, isLoad, size == 3)
		}
	case in.is(0xff200400, 0xd9200400): // stg and its kin, moving their base
		p.address(in.rn(), in.signed(12, 9)*16, in.field(10, 2))
	case in.is(0xbe800000, 0x0c800000): // ld1, st1 and their kin, moving their base
		p.regs[in.rn()] = symbolic{}
	case in.has(vector), in.is(0x3fe00c00, 0x38200800): // str with an index
	case in.is(0x3f000000, 0x08000000): // exclusive and ordered ones
		if p.set(in.rm(), symbolic{}); in.has(loads) {
			p.set(in.rd(), symbolic{})
			p.set(in.rt2(), symbolic{})
		}
	default:
		p.set(in.rd(), symbolic{})
	}
}

// address returns where an access goes, and moves its base if its mode says so.
func (p *a64Path) address(base target.Reg, offset, mode int64) symbolic {
	before, after := p.regs[base], p.regs[base].plus(offset)
	if mode == postIndex || mode == preIndex {
		p.regs[base] = after
	}
	if mode == postIndex {
		return before
	}
	return after
}

// transfer loads or stores a general register. Of stores it notes only those
// that can be saving a register for the caller.
func (p *a64Path) transfer(reg target.Reg, at symbolic, isLoad, isWord bool) {
	onStack := isWord && (at.isFrom(target.XSP) || at.isFrom(target.X29))
	switch {
	case reg == target.XSP:
	case isLoad && onStack && p.saved[reg].kind != anything && p.saved[reg].base != at.base:
		p.regs[reg] = symbolic{} // through sp and through x29, this may be the same slot
	case isLoad && onStack:
		if p.regs[reg] = p.load(at); p.regs[reg] == initial(reg) {
			p.saved[reg] = symbolic{}
		}
	case isLoad:
		p.regs[reg] = symbolic{}
	case onStack && reg >= target.X19:
		p.stores = &a64Store{at, p.regs[reg], p.stores}
		if p.regs[reg] == initial(reg) && p.saved[reg].kind == anything {
			p.saved[reg] = at
		}
	}
}

func (p *a64Path) load(at symbolic) symbolic {
	for store := p.stores; store != nil; store = store.earlier {
		if store.at == at {
			return store.value
		}
	}
	at.kind = loadedFrom
	return at
}
