package spidermonkey

import (
	"bytes"
	"fmt"
	"slices"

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

// locateRegExp finds the frame of regexp code, which follows the C calling
// convention: it has a return address and no header.
func (v *view) locateRegExp(code *block, s site, fromC bool) (frame, error) {
	f := frame{label: labelRegExp, code: code, frameless: true}
	p, ok := v.regexpPrologue(code)
	if !ok {
		return frame{label: labelRegExp}, fmt.Errorf("cannot unwind %#x: the regexp code has an unknown prologue", uint64(s.pc))
	}
	reserved, pushed := p.size, len(p.pushes)
	if s.pc == code.start || p.start <= s.pc && s.pc < p.end {
		for reserved = 0; pushed > 0 && s.pc < p.ends[pushed-1]; {
			pushed--
		}
	} else if pops, ok := popsBeforeReturn(v.codeFrom(code, s.pc)); ok && pops <= pushed && !fromC {
		reserved, pushed = 0, pops
	}
	f.saved = p.pushes[:pushed]
	slices.Reverse(f.saved)
	// Around its own calls the code pushes more.
	lowest := s.sp + reserved + addr(pushed)*wordSize
	for f.header = lowest; f.header <= lowest+maxPushed; f.header += wordSize {
		if v.followsIndirectCall(f.header) {
			f.searched = f.header != lowest
			return f, nil
		}
	}
	return frame{label: labelRegExp}, v.notFound(s, reserved+maxPushed)
}

// popsBeforeReturn counts the pops that code begins with, if a return follows.
func popsBeforeReturn(code []byte) (int, bool) {
	for pops := 0; ; pops++ {
		_, size := pushOrPop(code, opPop)
		if size == 0 {
			return pops, bytes.HasPrefix(code, opRet)
		}
		code = code[size:]
	}
}

// followsIndirectCall reports whether a stack slot holds an address that follows
// a call through a pointer, in the engine or in its generated code.
func (v *view) followsIndirectCall(slot addr) bool {
	r := v.mem.Reader()
	pc := r.Word(slot)
	return (v.inEngine(pc) || v.blockAt(pc) != nil) && endsWithIndirectCall(readBytes(r, pc-wordSize, wordSize))
}
