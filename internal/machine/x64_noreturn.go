package machine

import (
	"iter"

	"github.com/jitbt/jitbt/internal/target"
)

// PossibleStarts yields, nearest first, the addresses within reach at which the
// function around a return address may start, and the frame that it would then have,
// with its Size. Most are wrong, so they need other proof. It knows only x86-64.
func PossibleStarts(arch *target.Arch, mem *target.Memory, ret, reach target.Addr) iter.Seq2[target.Addr, Layout] {
	return func(yield func(target.Addr, Layout) bool) {
		x := x64{mem}
		for start := ret - 1; arch == target.AMD64 && ret-start < reach; start-- {
			if !x.mayBeStart(start) {
				continue
			}
			if p, ok := x.pathAsFunction(start, ret); ok {
				layout, ok := p.builtLayout()
				if layout.Size = target.WordSize - p.sp.offset; ok && !yield(start, layout) {
					return
				}
			}
		}
	}
}

// mayBeStart reports whether an instruction that can end a function or pad it ends at addr.
// Without this, a start within a prologue would leave out what that has pushed.
func (x x64) mayBeStart(addr target.Addr) bool {
	if addr%target.StackAlignment == 0 {
		return true
	}
	code := x.before(addr, maxInstruction)
	for i := range code {
		in, ok := decode(code[i:])
		if ok && i+in.size == len(code) && (!in.fallsThrough() || in.isCall() || in.op == opNop || in.op == opLongNop) {
			return true
		}
	}
	return false
}
