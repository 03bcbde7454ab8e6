package machine

import (
	"bytes"
	"math"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	// maxPrologueDistance bounds the search for the start of a nameless function.
	maxPrologueDistance = target.PageSize
	// maxPrologueSize allows for instructions scheduled between push rbp and setFP.
	maxPrologueSize = 32
)

var (
	setFP = []byte{0x48, 0x89, 0xe5} // mov rbp, rsp
	// copyReturn is push [r10-8], with which a realigned frame imitates a plain one.
	copyReturn = []byte{0x41, 0xff, 0x72, 0xf8}
)

// layoutSincePadding looks for the function's start among the aligned addresses
// that follow padding. Only from a real start does a path make all its calls
// with one sp, aligned as the ABI asks.
func (x x64) layoutSincePadding(ret target.Addr) (Layout, bool) {
	const alignment, reach = 16, 512
	for start := (ret - 1) &^ (alignment - 1); ret-start < reach; start -= alignment {
		if !x.followsPadding(start) {
			continue
		}
		if p, ok := x.pathAsFunction(start, ret); ok {
			return p.builtLayout()
		}
	}
	return Layout{}, false
}

// pathAsFunction finds a path from start to ret that keeps to the ABI, as one within a function would.
func (x x64) pathAsFunction(start, ret target.Addr) (*path, bool) {
	p, ok := x.pathTo(ret, false, start, ret)
	return p, ok && p.sp.base == target.RSP && -p.sp.offset%target.StackAlignment == target.WordSize &&
		p.sp == x.firstBlockSP(start) && (!p.called.known() || p.called == p.sp) && x.callsReturn(start, ret)
}

// followsPadding reports whether a nop ends at addr. One of a single byte could
// be the end of any instruction, so it counts only after a call.
func (x x64) followsPadding(addr target.Addr) bool {
	if callee, _ := x.CallBefore(addr - 1); callee != 0 && x.has(addr-1, []byte{opNop}) {
		return true
	}
	code := x.before(addr, maxInstruction)
	for i := range code {
		in, ok := decode(code[i:])
		if ok && in.size > 1 && i+in.size == len(code) && (in.op == opNop && in.rex == 0 || in.op == opLongNop) {
			return true
		}
	}
	return false
}

// callsReturn reports whether the direct calls on the way from start to the one
// before ret can all return. Otherwise that may be in another function.
func (x x64) callsReturn(start, ret target.Addr) bool {
	for p, in := range x.explore(newPath(start), start, ret) {
		if p.pc+target.Addr(in.size) == ret {
			break
		}
		if in.op == opCall {
			if _, ok := x.layoutAhead(in.destination(p.pc), true); !ok {
				return false
			}
		}
	}
	return true
}

// firstBlockSP is sp at the first call or jump after start.
func (x x64) firstBlockSP(start target.Addr) place {
	for p, in := range x.explore(newPath(start), start, math.MaxUint64) {
		if in.isCall() || in.isBranch() || !in.fallsThrough() {
			return p.sp
		}
	}
	return place{}
}

// layoutSincePrologue starts from the nearest code that sets up a frame pointer.
// That may be another function's, so the layout has a size to be checked.
func (x x64) layoutSincePrologue(pc target.Addr, interrupted bool) (Layout, bool) {
	start, ok := x.prologueBefore(pc)
	if !ok {
		return Layout{}, false
	}
	p, ok := x.pathTo(pc, interrupted, start, math.MaxUint64)
	if !ok || p.sp.base != target.RSP {
		return Layout{}, false
	}
	layout, ok := p.builtLayout()
	layout.Size = target.WordSize - p.sp.offset
	return layout, ok && layout.Base == target.RBP
}

func (x x64) prologueBefore(pc target.Addr) (target.Addr, bool) {
	const pushFP = opPush + 5
	code := x.before(pc, maxPrologueDistance)
	mov := bytes.LastIndex(code, setFP)
	if mov < 0 {
		return 0, false
	}
	push := bytes.LastIndexByte(code[:mov], pushFP)
	ok := push >= 0 && mov-push < maxPrologueSize && !bytes.HasSuffix(code[:push], copyReturn)
	return pc - target.Addr(len(code)-push), ok
}
