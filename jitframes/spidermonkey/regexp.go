package spidermonkey

import (
	"github.com/jitbt/jitbt/internal/target"
)

// A regexpPrologue is how regexp code starts, after a jump over its body: it
// pushes the callee-saved registers that it uses, and reserves a fixed frame.
type regexpPrologue struct {
	start  addr
	pushes []target.Reg
	ends   []addr // of each push
	end    addr
	size   addr
}

const moveSize = 3 // of a move between registers

func (v *view) regexpPrologue(code *block) (regexpPrologue, bool) {
	skip, ok := branchTarget(v.codeFrom(code, code.start), opJump)
	p := regexpPrologue{start: code.start + addr(skip)}
	p.end = p.start
	for next := v.codeFrom(code, p.start); ok; {
		register, size := pushOrPop(next, opPush)
		if size > 0 {
			p.pushes, p.ends = append(p.pushes, register), append(p.ends, p.end+addr(size))
		} else if len(next) >= moveSize && next[0]&^7 == rexWide && next[1] == opMove {
			size = moveSize
		} else {
			reserved, size := adjustsSP(next, modrmSubSP)
			p.size, p.end = addr(reserved), p.end+addr(size)
			return p, size > 0
		}
		next, p.end = next[size:], p.end+addr(size)
	}
	return p, false
}
