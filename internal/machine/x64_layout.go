package machine

import (
	"iter"
	"math"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/machine/x64"
	"github.com/jitbt/jitbt/internal/target"
)

// x64Layout chooses which paths to believe where a call pushes its return address.
func (c Code) x64Layout(pc target.Addr, interrupted bool, start, end target.Addr) (Layout, bool) {
	if words, ok := (x64.Code{Mem: c.mem}).PLTWords(pc); ok && interrupted && start == 0 {
		size := (words + 1) * target.WordSize
		return Layout{Base: target.RSP, Offset: size, Saved: []Slot{{target.RIP, -target.WordSize}}, Unchanged: c.arch.CalleeSaved()}, true
	}
	if start != 0 {
		if p, ok := c.pathTo(pc, interrupted, start, end); ok {
			if layout, ok := p.builtLayout(); ok {
				return layout, true
			}
		}
	}
	if layout, ok := c.x64LayoutAhead(pc, interrupted); ok || start != 0 {
		return layout, ok
	}
	// What is left is a nameless function that never returns.
	if !interrupted {
		if layout, ok := c.layoutSincePadding(pc); ok {
			return layout, true
		}
	}
	return c.layoutSincePrologue(pc, interrupted)
}

// pathTo finds a path from a function's start to pc.
func (c Code) pathTo(pc target.Addr, interrupted bool, start, end target.Addr) (*path, bool) {
	// A cold part lies apart from its function.
	const coldReach = target.PageSize
	low, high := start, end
	if pc < start || pc > end {
		low, high = min(start, pc-coldReach), max(end, pc+coldReach)
	}
	for p, in := range c.search(low, high).from(c.newPath(start)) {
		if p.isAt(in, pc, interrupted) {
			return p, true
		}
	}
	return nil, false
}

// x64LayoutAhead reads the frame off a path from pc to a return.
func (c Code) x64LayoutAhead(pc target.Addr, interrupted bool) (Layout, bool) {
	first := c.newPath(pc)
	if !interrupted {
		first.call()
	}
	for p, in := range c.search(0, math.MaxUint64).from(first) {
		sp := p.sp()
		pointer, throughMemory := in.LoadInto(isa.Scratch)
		hasPoppedFP := p.regs[target.RBP] == symbolic{sp.offset - target.WordSize, loadedFrom, sp.base}
		isTailCall := in.JumpsThrough() && (throughMemory && pointer.IsConstant() || hasPoppedFP)
		// A return with the sp of a call is the next function's: the call did not return.
		if (in.Control == isa.Return || isTailCall) && (sp.isFrom(target.RSP) || sp.isFrom(target.RBP)) && !sp.isAtOrBelow(p.called) {
			return p.unbuiltLayout(sp.plus(target.WordSize), p.load(sp))
		}
	}
	return Layout{}, false
}

// layoutSincePadding looks for the function's start among the aligned addresses
// that follow padding. Only from a real start does a path make all its calls
// with one sp, aligned as the ABI asks.
func (c Code) layoutSincePadding(ret target.Addr) (Layout, bool) {
	const alignment, reach = 16, 512
	for start := (ret - 1) &^ (alignment - 1); ret-start < reach; start -= alignment {
		if !(x64.Code{Mem: c.mem}).FollowsPadding(start) {
			continue
		}
		if p, ok := c.pathAsFunction(start, ret); ok {
			return p.builtLayout()
		}
	}
	return Layout{}, false
}

// PossibleStarts yields, nearest first, the addresses within reach at which the
// function around a return address may start, and the frame that it would then have,
// with its Size. Most are wrong, so they need other proof. It knows only x86-64.
func (c Code) PossibleStarts(ret, reach target.Addr) iter.Seq2[target.Addr, Layout] {
	return func(yield func(target.Addr, Layout) bool) {
		for start := ret - 1; c.arch == target.AMD64 && ret-start < reach; start-- {
			// A start within a prologue would leave out what that has pushed.
			if !(x64.Code{Mem: c.mem}).MayStartFunction(start) {
				continue
			}
			if p, ok := c.pathAsFunction(start, ret); ok {
				if layout, ok := p.sizedLayout(); ok && !yield(start, layout) {
					return
				}
			}
		}
	}
}

func (p *path) sizedLayout() (Layout, bool) {
	layout, ok := p.builtLayout()
	layout.Size = target.WordSize - int64(p.sp().offset)
	return layout, ok && p.sp().isFrom(target.RSP)
}

// pathAsFunction finds a path from start to ret that keeps to the ABI, as one within a function would.
func (c Code) pathAsFunction(start, ret target.Addr) (*path, bool) {
	p, ok := c.pathTo(ret, false, start, ret)
	return p, ok && p.sp().isFrom(target.RSP) && -p.sp().offset%target.StackAlignment == target.WordSize &&
		p.sp() == c.firstBlockSP(start) && (!p.called.known() || p.called == p.sp()) && c.callsReturn(start, ret)
}

// callsReturn reports whether the direct calls on the way from start to the one
// before ret can all return. Otherwise that may be in another function.
func (c Code) callsReturn(start, ret target.Addr) bool {
	for _, in := range c.search(start, ret).from(c.newPath(start)) {
		if in.Next == ret {
			break
		}
		if in.Control == isa.Call && in.To.IsConstant() {
			if _, ok := c.x64LayoutAhead(target.Addr(in.To.Offset), true); !ok {
				return false
			}
		}
	}
	return true
}

// firstBlockSP is sp at the first call or jump after start.
func (c Code) firstBlockSP(start target.Addr) symbolic {
	for p, in := range c.search(start, math.MaxUint64).from(c.newPath(start)) {
		if in.Control != isa.Continue {
			return p.sp()
		}
	}
	return symbolic{}
}

// layoutSincePrologue starts from the nearest code that sets up a frame pointer.
// That may be another function's, so the layout has a size to be checked.
func (c Code) layoutSincePrologue(pc target.Addr, interrupted bool) (Layout, bool) {
	start, ok := x64.Code{Mem: c.mem}.PrologueBefore(pc)
	if !ok {
		return Layout{}, false
	}
	p, ok := c.pathTo(pc, interrupted, start, math.MaxUint64)
	if !ok {
		return Layout{}, false
	}
	layout, ok := p.sizedLayout()
	return layout, ok && layout.Base == target.RBP
}
