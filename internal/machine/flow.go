package machine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	// maxFlow bounds the bytes of code that a Flow covers, and maxOutOfLine those that OutOfLine reads.
	maxFlow, maxOutOfLine = 1 << 20, 1 << 16
	// maxInstruction is the size of the longest on any architecture.
	maxInstruction = 15
)

// A Flow knows which instructions of a function may run just before each.
type Flow struct {
	start target.Addr
	// sizes has the size of the instruction at each offset, or zero.
	sizes []uint8
	// fallenInto marks the offsets that follow an instruction which falls through.
	fallenInto []bool
	// jumpsTo lists the direct jumps and branches by their target.
	jumpsTo map[target.Addr][]target.Addr
	// switches are the jumps whose target the code does not show.
	switches []target.Addr
	// end follows the last instruction. goesOn is true if the code leads beyond what was asked for.
	end    target.Addr
	goesOn bool
}

// ReadFlow decodes the code from start to end that can be reached from start or
// from roots. It returns nil if that is too long or cannot all be decoded.
func (c Code) ReadFlow(start, end target.Addr, roots []target.Addr) *Flow {
	if end < start || end-start > maxFlow {
		return nil
	}
	size, in := end-start, isa.Instruction{}
	f := &Flow{start: start, sizes: make([]uint8, size), fallenInto: make([]bool, size+maxInstruction), jumpsTo: map[target.Addr][]target.Addr{}}
	for open := append(slices.Clone(roots), start); len(open) > 0; {
		pc := open[len(open)-1]
		f.goesOn = f.goesOn || pc >= end
		if open = open[:len(open)-1]; pc-start >= size || f.sizes[pc-start] != 0 {
			continue
		}
		if in = c.Decode(pc, in.Changes[:0]); in.Control == isa.Invalid {
			return nil
		}
		f.sizes[pc-start], f.end = uint8(in.Next-pc), max(f.end, in.Next)
		if to := in.JumpTarget(); to != 0 {
			f.jumpsTo[to], open = append(f.jumpsTo[to], pc), append(open, to)
		}
		if in.FallsThrough() {
			f.fallenInto[in.Next-start], open = true, append(open, in.Next)
		}
		if in.JumpsThrough() {
			f.switches = append(f.switches, pc)
		}
	}
	return f
}

// Extent returns the end of the last instruction that was reached, and whether the code leads past the end that ReadFlow was given.
func (f *Flow) Extent() (end target.Addr, goesOn bool) { return f.end, f.goesOn }

// holding returns the start of the instruction that has a byte at pc.
func (f *Flow) holding(pc target.Addr) (target.Addr, bool) {
	for back := range target.Addr(maxInstruction) {
		if offset := pc - back - f.start; offset < target.Addr(len(f.sizes)) && target.Addr(f.sizes[offset]) > back {
			return pc - back, true
		}
	}
	return 0, false
}

// LastMarks returns the marked instruction that each path to the instruction at pc
// passes last, which may be that one itself. It returns nil if some path passes none.
func (f *Flow) LastMarks(pc target.Addr, isMarked func(target.Addr) bool) (marks []target.Addr) {
	pc, ok := f.holding(pc)
	if !ok {
		return nil
	}
	seen, switched := map[target.Addr]bool{}, false
	for open := []target.Addr{pc}; len(open) > 0; {
		pc, open = open[len(open)-1], open[:len(open)-1]
		if seen[pc] {
			continue
		}
		if seen[pc] = true; isMarked(pc) {
			marks = append(marks, pc)
			continue
		}
		jumps, fallenInto := f.jumpsTo[pc], f.fallenInto[pc-f.start]
		if pc == f.start || len(jumps) == 0 && !fallenInto {
			return nil
		}
		if before, ok := f.holding(pc - 1); ok && fallenInto {
			open = append(open, before)
		}
		// A table of jumps may lead to the start of any block.
		if open = append(open, jumps...); len(jumps) > 0 && !switched {
			open, switched = append(open, f.switches...), true
		}
	}
	return marks
}

// OutOfLine reports whether the code from the instruction at from does not fall
// through to pc, as when pc is in one of the slow paths that a compiler puts
// after a function. If so, rejoin is where that path jumps back to the code
// before it, or zero if it does not.
func (c Code) OutOfLine(from, pc target.Addr) (rejoin target.Addr, out bool) {
	var bodyEnd target.Addr
	for in := c.Decode(from, nil); in.Control != isa.Invalid && in.PC-from < maxOutOfLine; in = c.Decode(in.Next, in.Changes[:0]) {
		switch passed := in.Next > pc; {
		case passed && bodyEnd == 0:
			return 0, false
		case in.FallsThrough():
		case passed && in.JumpTarget() < bodyEnd:
			return in.JumpTarget(), true
		case passed && in.JumpTarget() <= in.PC:
			return 0, true
		case bodyEnd == 0:
			bodyEnd = in.Next
		}
	}
	return 0, true
}
