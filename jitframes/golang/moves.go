package golang

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
)

// moveCounts has a bit for each number of times that a function may have moved sp on its way to an instruction.
type moveCounts uint8

const notMoved, movedOnce, movedOften moveCounts = 1, 2, 4

// maxSwitchCode bounds the instructions that are followed in a function that moves sp.
const maxSwitchCode = 1 << 14

// movesBefore follows every path from the function's entry to the place.
func (p *place) movesBefore() (moveCounts, error) {
	if p.moves != 0 {
		return p.moves, nil
	}
	type path struct {
		pc    addr
		moves moveCounts
	}
	r, seen := p.runtime, map[path]bool{}
	code := machine.For(r.space.Arch, r.mem)
	var found moveCounts
	var in isa.Instruction
	for open := []path{{p.start, notMoved}}; len(open) > 0; {
		at := open[len(open)-1]
		if open = open[:len(open)-1]; seen[at] || at.pc-p.start >= addr(p.End-p.Entry) {
			continue
		}
		fault := r.mem.TrackReadFaults(func() { in = code.Decode(at.pc, in.Changes[:0]) })
		if fault != nil {
			return 0, fault
		}
		if seen[at] = true; in.Control == isa.Invalid || len(seen) > maxSwitchCode {
			return 0, fmt.Errorf("the function at %v moves sp, and its code cannot be followed", p.start)
		}
		if in.PC <= p.pc && p.pc < in.Next {
			found |= at.moves
		}
		if p.movesSP(&in) {
			at.moves = min(at.moves<<1, movedOften)
		}
		if to := in.JumpTarget(); to != 0 {
			open = append(open, path{to, at.moves})
		}
		if in.FallsThrough() {
			open = append(open, path{in.Next, at.moves})
		}
	}
	if found == 0 {
		return 0, fmt.Errorf("the function at %v moves sp, and none of its paths leads to %v", p.start, p.pc)
	}
	p.moves = found
	return found, nil
}

// movesSP reports whether an instruction changes sp in a way that the frame's size does not follow.
func (p *place) movesSP(in *isa.Instruction) bool {
	text, sp := p.runtime.text, p.runtime.space.Arch.SP
	changes := in.Clobbers.Has(sp) || slices.ContainsFunc(in.Changes, func(c isa.Change) bool { return c.Reg == sp && c.Op != isa.Store && c.Op != isa.Overwrite })
	before, _ := p.FrameSize(text.offsetOf(in.PC))
	after, _ := p.FrameSize(text.offsetOf(in.Next))
	return changes && in.Control == isa.Continue && before == after
}
