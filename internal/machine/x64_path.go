package machine

import (
	"iter"

	"github.com/jitbt/jitbt/internal/target"
)

// maxInstructions bounds one exploration.
const maxInstructions = 1 << 14

// A place is an address, as an offset from what rsp or rbp held at the start
// of a path. The zero value is unknown.
type place struct {
	base   target.Reg
	offset int64
}

func (p place) known() bool { return p.base != 0 }

// isAtOrBelow also holds for an unknown place, as after alloca.
func (p place) isAtOrBelow(other place) bool {
	return !p.known() || p.base == other.base && p.offset <= other.offset
}

func (p place) plus(bytes int64) place {
	if p.known() {
		p.offset += bytes
	}
	return p
}

// A path is what the instructions so far have done to the stack.
type path struct {
	pc     target.Addr
	sp, fp place
	// pushed is where each register's first value went. popped is where its
	// value last came from, if that is another place.
	pushed, popped [len(encodedRegs)]place
	// changed registers no longer hold their first value; restored ones do again.
	changed, restored target.RegSet
	// called is the highest sp at a call.
	called place
}

func newPath(pc target.Addr) path {
	return path{pc: pc, sp: place{base: target.RSP}, fp: place{base: target.RBP}}
}

func (p *path) get(reg target.Reg) place {
	switch reg {
	case target.RSP:
		return p.sp
	case target.RBP:
		return p.fp
	}
	return place{}
}

func (p *path) set(reg target.Reg, value place) {
	p.changed |= target.SetOf(reg)
	p.restored &^= target.SetOf(reg)
	p.popped[reg] = place{}
	switch reg {
	case target.RSP:
		p.sp = value
	case target.RBP:
		p.fp = value
	}
}

func (p *path) push(reg target.Reg) {
	p.sp = p.sp.plus(-target.WordSize)
	if !p.changed.Has(reg) && !p.pushed[reg].known() {
		p.pushed[reg] = p.sp
	}
}

func (p *path) pop(reg target.Reg) {
	from := p.sp
	p.sp = from.plus(target.WordSize)
	p.set(reg, place{})
	if from.known() && from == p.pushed[reg] {
		p.pushed[reg] = place{}
		p.changed &^= target.SetOf(reg)
		p.restored |= target.SetOf(reg)
	} else {
		p.popped[reg] = from
	}
}

// run applies an instruction, and moves to the next in memory.
func (p *path) run(in *instruction) {
	p.pc += target.Addr(in.size)
	wide := in.rex&rexW != 0
	onRegister := wide && in.mod == modRegister
	isArith := onRegister && (in.op == opArith || in.op == opArithShort)
	switch {
	case in.op&^7 == opPush:
		p.push(in.opcodeReg())
	case in.op&^7 == opPop:
		p.pop(in.opcodeReg())
	case in.op == opPushValue || in.op == opPushShort || in.op == opPushFlags || in.isIndirect(extPush):
		p.sp = p.sp.plus(-target.WordSize)
	case in.op == opPopTo && in.mod != modRegister, in.op == opPopFlags:
		p.sp = p.sp.plus(target.WordSize)
	case in.op == opLeave:
		p.sp = p.fp
		p.pop(target.RBP)
	case in.isCall():
		if !p.sp.isAtOrBelow(p.called) {
			p.called = p.sp
		}
	case in.op == opStore && onRegister:
		p.set(in.rm, p.get(in.reg))
	case in.op == opLoad && onRegister:
		p.set(in.reg, p.get(in.rm))
	case in.op == opLea && wide && in.based:
		p.set(in.reg, p.get(in.rm).plus(in.disp))
	case in.op == opCompare && onRegister && (in.rm == target.RSP || in.reg == target.RSP):
		p.sp = place{} // a loop that probes a large frame, page by page
	case isArith && in.ext == extAdd:
		p.set(in.rm, p.get(in.rm).plus(in.value))
	case isArith && in.ext == extSub:
		p.set(in.rm, p.get(in.rm).plus(-in.value))
	default:
		for reg := range in.writes.All() {
			p.set(reg, place{})
		}
	}
}

// isAt reports whether a frame at pc is running in, the path's next instruction.
func (p *path) isAt(in *instruction, pc target.Addr, interrupted bool) bool {
	if interrupted {
		return p.pc == pc
	}
	return in.isCall() && p.pc+target.Addr(in.size) == pc
}

// explore yields each instruction within bounds that a path leads to, with the
// state before it. Paths through fewer calls come first, since what follows a
// call that never returns is unrelated code.
func (x x64) explore(first path, low, high target.Addr) iter.Seq2[*path, *instruction] {
	return func(yield func(*path, *instruction) bool) {
		seen := map[target.Addr]bool{}
		var afterCalls []path
		for open := []path{first}; len(open) > 0 && len(seen) < maxInstructions; {
			p := open[len(open)-1]
			open = open[:len(open)-1]
			for low <= p.pc && p.pc < high && !seen[p.pc] && len(seen) < maxInstructions {
				seen[p.pc] = true
				in, ok := x.at(p.pc)
				if !ok {
					in = instruction{op: opTrap}
				}
				if !yield(&p, &in) {
					return
				}
				if in.isJump() || in.isBranch() {
					taken := p
					taken.pc = in.destination(p.pc)
					open = append(open, taken)
				}
				if p.run(&in); in.isCall() {
					afterCalls = append(afterCalls, p)
				}
				if in.isCall() || !in.fallsThrough() {
					break
				}
			}
			if len(open) == 0 && len(afterCalls) > 0 {
				open, afterCalls = append(open, afterCalls[0]), afterCalls[1:]
				open[0].sp = open[0].sp.plus(x.Popped(open[0].pc))
			}
		}
	}
}

// Popped is how many bytes of arguments the direct call before ret takes off the stack.
// It knows only short callees that run straight to their return, as stubs do.
func (x x64) Popped(ret target.Addr) int64 {
	const longest = 64
	pc, _ := x.CallBefore(ret)
	for i := 0; pc != 0 && i < longest; i++ {
		in, ok := x.at(pc)
		if ok && in.op == opReturnPop {
			return in.value
		}
		if !ok || !in.fallsThrough() {
			break
		}
		pc += target.Addr(in.size)
	}
	return 0
}
