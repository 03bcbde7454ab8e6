package machine

import (
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// maxFlow bounds the bytes of code that a Flow covers.
const maxFlow = 1 << 20

// A Flow knows which instructions of an x86-64 function may run just before each.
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
}

// ReadFlow decodes the code from start to end that can be reached from start or
// from roots. It returns nil if that is too long or cannot all be decoded.
func ReadFlow(mem *target.Memory, start, end target.Addr, roots []target.Addr) *Flow {
	if end < start || end-start > maxFlow {
		return nil
	}
	size := end - start
	f := &Flow{start: start, sizes: make([]uint8, size), fallenInto: make([]bool, size+maxInstruction), jumpsTo: map[target.Addr][]target.Addr{}}
	for open := append(slices.Clone(roots), start); len(open) > 0; {
		pc := open[len(open)-1]
		if open = open[:len(open)-1]; pc-start >= size || f.sizes[pc-start] != 0 {
			continue
		}
		in, ok := InstructionAt(mem, pc)
		if !ok {
			return nil
		}
		f.sizes[pc-start] = uint8(in.Next - pc)
		if in.Target != 0 {
			f.jumpsTo[in.Target], open = append(f.jumpsTo[in.Target], pc), append(open, in.Target)
		}
		if in.FallsThrough {
			f.fallenInto[in.Next-start], open = true, append(open, in.Next)
		}
		if in.JumpsThrough {
			f.switches = append(f.switches, pc)
		}
	}
	return f
}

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
