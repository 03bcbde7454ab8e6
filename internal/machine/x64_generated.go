package machine

import (
	"bytes"
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

var (
	// enterFrame is push rbp; mov rbp, rsp, in both encodings.
	enterFrame = [][]byte{{0x55, 0x48, 0x89, 0xe5}, {0x55, 0x48, 0x8b, 0xec}}
	// reserve starts sub rsp, with a short value and with a long one.
	reserve = [][]byte{{0x48, 0x83, 0xec}, {0x48, 0x81, 0xec}}
)

func startsWithAny(code []byte, prefixes [][]byte) bool {
	return slices.ContainsFunc(prefixes, func(prefix []byte) bool { return bytes.HasPrefix(code, prefix) })
}

// Prologue tries the nearest instructions that could make a frame, and believes
// those from which a path leads to pc with that frame still there.
func (x x64) Prologue(pc target.Addr, interrupted bool) (found Prologue) {
	const maxTries = 16
	code := x.before(pc, maxPrologueDistance)
	for i, tries := len(code)-1, 0; i >= 0 && tries < maxTries; i-- {
		enters := startsWithAny(code[i:], enterFrame)
		if !enters && !startsWithAny(code[i:], reserve) {
			continue
		}
		tries++
		start := pc - target.Addr(len(code)-i)
		p, ok := x.pathTo(pc, interrupted, start, pc+maxPrologueDistance)
		if !ok {
			continue
		}
		if enters {
			found.SetsFP = p.fp.known() && p.fp == p.pushed[target.RBP]
			if found.SetsFP && p.sp.base == target.RSP {
				found.FPDepth = p.fp.offset - p.sp.offset
			}
			break
		}
		in, _ := decode(code[i:])
		if p.sp.base == target.RSP && -p.sp.offset >= in.value && in.value > found.Reserved {
			found.Reserved, found.Depth = in.value, -p.sp.offset
		}
	}
	return found
}

// CalledPointer knows call [rip+d], and call [reg] soon after lea reg, [rip+d].
func (x x64) CalledPointer(ret target.Addr) (target.Addr, bool) {
	const reach = 24
	for start := ret - 1; ret-start <= reach; start-- {
		first, ok := x.at(start)
		if !ok || !first.global {
			continue
		}
		next := start + target.Addr(first.size)
		if first.isIndirect(extCall) && next == ret || first.op == opLea && x.callsThrough(first.reg, next, ret) {
			return first.globalAddress(start), true
		}
	}
	return 0, false
}

// callsThrough reports whether the code from pc keeps reg, and ends at ret in call [reg].
func (x x64) callsThrough(reg target.Reg, pc, ret target.Addr) bool {
	for p, in := range x.explore(newPath(pc), pc, ret) {
		if p.isAt(in, ret, false) {
			return in.based && in.rm == reg && in.disp == 0 && !p.changed.Has(reg)
		}
	}
	return false
}

// Popped knows only short callees that run straight to their return, as stubs do.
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

func (x x64) RestoresSP(pc target.Addr) (int64, target.Addr, bool) {
	const reach = 32
	for p, in := range x.explore(newPath(pc), pc, pc+reach) {
		if in.op&^7 == opPop && in.opcodeReg() == target.RSP {
			return p.sp.offset, p.pc + target.Addr(in.size), p.sp.base == target.RSP && p.sp.offset >= 0
		}
		if in.isCall() || in.isBranch() {
			break
		}
	}
	return 0, 0, false
}

func (x x64) Route(callee, pc target.Addr, interrupted bool) (route Route) {
	count := 0
	for p, in := range x.explore(newPath(x.skipStub(callee)), 0, math.MaxUint64) {
		if p.isAt(in, pc, interrupted) {
			return Route{Arrives: true, Size: p.size()}
		}
		if in.isIndirect(extJump) && !slices.Contains(route.Exits, p.size()) {
			route.Exits = append(route.Exits, p.size())
		}
		count++
	}
	if count >= maxInstructions {
		route.Exits = append(route.Exits, 0)
	}
	return route
}

// skipStub returns where a PLT entry or the like leads, or else pc.
func (x x64) skipStub(pc target.Addr) target.Addr {
	jump := x.skipLandingPad(pc)
	if in, ok := x.at(jump); ok && in.jumpsThroughGlobal() {
		if destination, err := x.mem.Word(in.globalAddress(jump)); err == nil {
			return destination
		}
	}
	return pc
}
