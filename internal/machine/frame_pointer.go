package machine

import (
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	// maxDepthsAtPC bounds the states with which an instruction is reached. More mean a loop that moves sp.
	maxDepthsAtPC = 8
	// maxRealignment is the most by which compilers align a frame.
	maxRealignment = 4096
	// maxDepthSteps bounds the work on one function.
	maxDepthSteps = 1 << 17
	// coldPartReach is how far a function's cold part may go on after the last jump to it.
	coldPartReach = 1024
)

// A FramePointer says where rbp may point, in a frame whose rbp is unknown.
type FramePointer struct {
	// AboveSP is its distance from sp, and ReturnAbove that of the return address from it.
	AboveSP, ReturnAbove int64
}

// FramePointers follows every path through the x86-64 function from start to
// end, and lists the places to which rbp may point at pc. The true one is among
// them. It lists none if rbp is no frame pointer there, or if the frame's size
// depends on data, as after alloca. pc may lie in the function's cold part. end
// is zero if unknown.
func (c Code) FramePointers(pc target.Addr, interrupted bool, start, end target.Addr) []FramePointer {
	f := depthSearch{code: c, start: start, end: end, reached: map[target.Addr][]depth{}}
	if end == 0 {
		f.end = math.MaxUint64
	}
	if f.follow(start, depth{sp: initial(target.RSP)}); end != 0 {
		f.followOrphans()
	}
	if f.failed || end == 0 && f.atJumps != nil {
		return nil
	}
	if !interrupted {
		pc = f.callEndingAt(pc)
	}
	var all []FramePointer
	for _, d := range f.reached[pc] {
		if !d.sp.known() || !d.fp.known() {
			return nil
		}
		for padding := int64(0); padding <= d.padding; padding += target.WordSize {
			if found := (FramePointer{int64(d.fp.offset-d.sp.offset) + padding, -int64(d.fp.offset)}); !slices.Contains(all, found) {
				all = append(all, found)
			}
		}
	}
	return all
}

// A depth is what a path has done to sp and rbp. Offsets count from the return address.
type depth struct {
	sp, fp symbolic
	// padding is the most by which aligning has lowered sp further.
	padding int64
	// probeEnd is r11, in which compilers keep the end of a large frame while they touch its pages.
	probeEnd symbolic
}

// after returns the depth once an instruction has run.
func (d depth) after(in *isa.Instruction) depth {
	regs := symbolicRegs{target.RSP: d.sp, target.RBP: d.fp, target.R11: d.probeEnd}
	for i := range in.Changes {
		c := &in.Changes[i]
		switch aligns := c.Reg == target.RSP && c.Op == isa.And && c.B.Offset < 0 && c.B.Offset >= -maxRealignment; {
		case aligns && d.fp.known():
			d.padding -= c.B.Offset + target.WordSize
		case aligns:
			regs[target.RSP] = initial(target.RSP).plus(target.WordSize) // a copy of the return address is pushed next
		case c == in.Comparison() && c.A.Reg == target.RSP && c.B.Reg == target.R11 && d.probeEnd.known():
			regs[target.RSP] = d.probeEnd
		default:
			if regs[c.Reg] = regs.result(c); regs[c.Reg].kind != fromBase {
				regs[c.Reg] = symbolic{}
			}
		}
	}
	for reg := range in.Clobbers.All() {
		regs[reg] = symbolic{}
	}
	if r11 := regs[target.R11]; in.Control == isa.Call || r11 != d.probeEnd && !r11.isAtOrBelow(d.sp) {
		regs[target.R11] = symbolic{}
	}
	return depth{regs[target.RSP], regs[target.RBP], d.padding, regs[target.R11]}
}

// A depthSearch holds the depths with which each instruction of a function can be reached.
type depthSearch struct {
	code       Code
	in         isa.Instruction
	start, end target.Addr
	// The cold part is known only by the jumps to it.
	coldStart, coldEnd target.Addr
	reached            map[target.Addr][]depth
	// atJumps holds the depths at jumps through tables, and atCalls the highest at a call.
	atJumps []depth
	atCalls depth
	steps   int
	failed  bool
}

func (f *depthSearch) isHot(pc target.Addr) bool { return f.start <= pc && pc < f.end }

// follow adds all that can be reached from pc.
func (f *depthSearch) follow(pc target.Addr, d depth) {
	type branch struct {
		pc target.Addr
		depth
	}
	for open := []branch{{pc, d}}; len(open) > 0 && !f.failed; {
		pc, d := open[len(open)-1].pc, open[len(open)-1].depth
		open = open[:len(open)-1]
		for f.reach(pc, &d) {
			in := f.decode(pc)
			if to := in.JumpTarget(); to != 0 && (f.isHot(to) || d.fp.known()) {
				if f.isHot(pc) && !f.isHot(to) {
					f.noteCold(to)
				}
				open = append(open, branch{to, d})
			}
			if f.noteBody(in, d); !in.FallsThrough() || in.Next == f.end {
				break
			}
			pc, d = in.Next, d.after(in)
		}
	}
}

// reach records a depth at pc, and reports whether it is news.
func (f *depthSearch) reach(pc target.Addr, d *depth) bool {
	if !f.isHot(pc) && (pc < f.coldStart || pc >= f.coldEnd) {
		return false
	}
	known := f.reached[pc]
	if len(known) >= maxDepthsAtPC && !slices.Contains(known, *d) {
		*d = depth{fp: d.fp}
	}
	if slices.Contains(known, *d) {
		return false
	}
	f.reached[pc] = append(known, *d)
	f.steps++
	f.failed = f.failed || f.steps > maxDepthSteps
	return !f.failed
}

// decode returns an instruction that is good until the next. One that it does not know hides the paths behind it.
func (f *depthSearch) decode(pc target.Addr) *isa.Instruction {
	f.in = f.code.Decode(pc, f.in.Changes[:0])
	f.failed = f.failed || f.in.Control == isa.Invalid && f.isHot(pc)
	return &f.in
}

func (f *depthSearch) noteCold(pc target.Addr) {
	if f.coldEnd == 0 {
		f.coldStart = pc
	}
	f.coldStart, f.coldEnd = min(f.coldStart, pc), max(f.coldEnd, pc+coldPartReach)
}

// noteBody keeps the depths that code may have which no direct jump leads to.
func (f *depthSearch) noteBody(in *isa.Instruction, d depth) {
	switch {
	case !d.fp.known():
	case in.JumpsThrough() && !slices.Contains(f.atJumps, d):
		f.atJumps = append(f.atJumps, d)
	case in.Control == isa.Call && (!f.atCalls.fp.known() || !d.sp.isAtOrBelow(f.atCalls.sp)):
		f.atCalls = d
	}
}

// followOrphans adds the code that tables lead to: the cases of a switch, and handlers of exceptions.
func (f *depthSearch) followOrphans() {
	var orphans []target.Addr
	followFrom := func(pc target.Addr) {
		for i := 0; i < len(f.atJumps); i++ {
			f.follow(pc, f.atJumps[i])
		}
		if f.atCalls.fp.known() {
			f.follow(pc, f.atCalls)
		}
	}
	for pc := f.start; pc < f.end && !f.failed; {
		in := *f.decode(pc)
		if isPadding := in.IsNop || in.Control == isa.Trap; !isPadding && f.reached[pc] == nil {
			orphans = append(orphans, pc)
			followFrom(pc)
		}
		pc = in.Next
		f.steps++
		f.failed = f.failed || f.steps > maxDepthSteps
	}
	// A later case may have jumped through a table with a new depth.
	for _, pc := range orphans {
		followFrom(pc)
	}
}

// callEndingAt returns the call that a path has found before a return address, or zero.
func (f *depthSearch) callEndingAt(ret target.Addr) target.Addr {
	for pc := ret - 1; ret-pc <= maxInstruction; pc-- {
		if in := f.code.Decode(pc, nil); f.reached[pc] != nil && in.Control == isa.Call && in.Next == ret {
			return pc
		}
	}
	return 0
}
