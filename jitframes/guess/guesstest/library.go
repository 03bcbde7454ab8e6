package guesstest

import (
	"debug/elf"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A Score counts frames by how their guessed caller compares with the true one.
type Score struct {
	Proved, Stopped int
	// Wrong describes each frame whose caller got a false pc, sp or register.
	Wrong []string
}

// A place is an instruction of a library, with its call frame information.
type place struct {
	pc, next target.Addr
	isCall   bool
	entry    dwarfcfi.Entry
}

// ScoreLibrary passes off a shared library as generated code, and guesses the caller
// at about count places, evenly spread. Half are return addresses, and half are
// interrupted instructions. The library's call frame information says what is true.
func ScoreLibrary(path string, count int) (score Score, err error) {
	file, err := elf.Open(path)
	if err != nil {
		return score, err
	}
	defer file.Close()
	arch, frames := target.ArchOf(file.Machine), file.Section(".eh_frame")
	if arch == nil || frames == nil {
		return score, fmt.Errorf("%s has no code with call frame information", path)
	}
	code, err := codeOf(file)
	if err != nil {
		return score, err
	}
	data, err := frames.Data()
	if err != nil {
		return score, err
	}
	p := NewProcess(arch, code)
	table := dwarfcfi.NewTable(dwarfcfi.Section{Format: dwarfcfi.EHFrame, Machine: file.Machine, Data: data, Addr: frames.Addr})
	var all [2]int
	p.eachPlace(table, func(at place) { all[kindOf(at)]++ })
	var seen [2]int
	p.eachPlace(table, func(at place) {
		kind := kindOf(at)
		if seen[kind]++; seen[kind]%max(1, 2*all[kind]/count) == 0 {
			p.score(&score, at)
		}
	})
	return score, nil
}

// codeOf lays out the executable sections, with zeros between them.
func codeOf(file *elf.File) (code []byte, err error) {
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_EXECINSTR != 0 && err == nil {
			code = append(code, make([]byte, max(0, int(section.Addr+section.Size)-len(code)))...)
			_, err = section.ReadAt(code[section.Addr:][:section.Size], 0)
		}
	}
	return code, err
}

// omitsFrame recognises hand-written code that starts to build a frame and does not say so.
func omitsFrame(code machine.Code, entry dwarfcfi.Entry) bool {
	row, _ := entry.Row(entry.Start)
	if row.End < entry.End || row.CFA.Offset > target.WordSize {
		return false
	}
	for pc := CodeBase + target.Addr(entry.Start); pc < CodeBase+target.Addr(entry.End); pc = max(pc+1, code.Decode(pc, nil).Next) {
		if code.MayBeginFrame(pc) {
			return true
		}
	}
	return false
}

func kindOf(at place) int {
	if at.isCall {
		return 1
	}
	return 0
}

// eachPlace leaves out what follows a jump, a return or a trap up to the next instruction
// that changes something, as that may be padding.
func (p *Process) eachPlace(table *dwarfcfi.Table, visit func(place)) {
	code := machine.For(p.arch, target.NewMemory(p.ReadAt))
	var buffer []isa.Change
	for entry, err := range table.Entries() {
		if err != nil || entry.Signal || omitsFrame(code, entry) {
			continue
		}
		for pc, mayBePadding := CodeBase+target.Addr(entry.Start), false; pc < CodeBase+target.Addr(entry.End); {
			in := code.Decode(pc, buffer[:0])
			if in.Control == isa.Invalid || in.Control == isa.Trap {
				break // its size may be unknown
			}
			if in.Control != isa.Continue || in.HasResult() || !mayBePadding {
				visit(place{pc, in.Next, in.Control == isa.Call, entry})
				mayBePadding = in.Control != isa.Continue && in.Control != isa.Branch
			}
			pc, buffer = in.Next, in.Changes
		}
	}
}

// score builds the frame that the call frame information describes, and takes one step from it.
// Every other frame is called directly, and its stale words then follow calls to the same function.
func (p *Process) score(score *Score, at place) {
	row, err := at.entry.Row(uint64(at.pc - CodeBase))
	first, firstErr := at.entry.Row(at.entry.Start)
	if err != nil || firstErr != nil {
		return
	}
	regs, want, ok := p.frame(row, at)
	if !ok {
		return
	}
	// A cold part of a function is not called. It has a frame from the start, or after a nop.
	start := CodeBase + target.Addr(at.entry.Start)
	in := machine.For(p.arch, p.walker.Space.Mem).Decode(start, nil)
	isCold := first.CFA.Offset > target.WordSize || len(first.Registers) > 1 ||
		!in.HasResult() && CodeBase+target.Addr(first.End) == in.Next
	if p.Callee = 0; !isCold && (score.Proved+score.Stopped)%2 == 0 {
		p.Callee = start
	}
	walk := p.Walk(regs, !at.isCall)
	walk.Trace = new(unwind.Trace)
	if walk.Next(); walk.Caller() == nil {
		score.Stopped++
		return
	}
	got, wrong := &walk.Caller().Regs, ""
	checked := got.Known()
	if !at.isCall {
		// Between calls, compilers are late to say that a register has been saved or restored.
		checked = target.SetOf(p.arch.PC, p.arch.SP)
	}
	for reg := range checked.All() {
		have, _ := got.Get(reg)
		if truth, _ := want.Get(reg); have != truth {
			wrong += fmt.Sprintf(", %s is %v and not %v", p.arch.Names[reg], have, truth)
		}
	}
	if wrong != "" {
		score.Wrong = append(score.Wrong, fmt.Sprintf("at %v%s: %s", at.pc-CodeBase, wrong, walk.Trace.Notes))
	} else {
		score.Proved++
	}
}

// frame fails for a row that does not say where sp is, has no plain rules, or may be late.
func (p *Process) frame(row dwarfcfi.Row, at place) (regs, caller target.Registers, ok bool) {
	arch := p.arch
	if row.CFA.Kind != dwarfcfi.InRegister || row.CFA.Reg != uint16(arch.SP) {
		return regs, caller, false
	}
	for reg := range arch.CalleeSaved().All() {
		caller.Set(reg, target.Addr(reg+1)<<56)
	}
	caller.Set(arch.FP, CFA+256) // an outer frame's
	regs = caller
	caller.Set(arch.PC, True)
	caller.Set(arch.SP, CFA)
	regs.Set(arch.SP, CFA.Add(-row.CFA.Offset))
	if regs.Set(arch.PC, at.next); !at.isCall {
		regs.Set(arch.PC, at.pc)
	}
	if arch.HasLR && !at.isCall {
		regs.Set(arch.LR, True)
	}
	clear(p.Words)
	for _, saved := range row.Registers {
		reg, tracked := arch.FromDWARF(saved.Reg)
		if saved.Reg == row.ReturnColumn {
			reg = arch.PC
		}
		word, isKept := caller.Get(reg)
		if !tracked || !isKept {
			continue
		}
		if saved.Rule.Kind != dwarfcfi.AtOffset {
			return regs, caller, false
		}
		slot := CFA.Add(saved.Rule.Offset)
		if p.Words[slot] = word; arch.HasLR && reg == arch.FP {
			regs.Set(reg, slot)
		}
	}
	// A prologue may have stored the link register well before it says so.
	savesLink := slices.ContainsFunc(row.Registers, func(r dwarfcfi.RegisterRule) bool { return r.Reg == row.ReturnColumn })
	return regs, caller, savesLink || row.CFA.Offset == 0
}
