package ghc

import (
	"errors"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// StgRun's instructions, cut wherever the layout of its frame changes.
const (
	makeSaveArea = "\x48\x83\xec\x30"
	reserve      = "\x48\x89\xe0\x48\x81\xec\x00\x40\x00\x00"
	save         = "\x48\x89\x18\x48\x89\x68\x08\x4c\x89\x60\x10\x4c\x89\x68\x18\x4c\x89\x70\x20\x4c\x89\x78\x28"
	runHaskell   = "\x49\x89\xf5\x48\x89\xf8\xff\xe0" + "\x48\x89\xd8\x48\x81\xc4\x00\x40\x00\x00"
	restore      = "\x48\x8b\x1c\x24\x48\x8b\x6c\x24\x08\x4c\x8b\x64\x24\x10\x4c\x8b\x6c\x24\x18\x4c\x8b\x74\x24\x20\x4c\x8b\x7c\x24\x28\x48\x83\xc4\x30"
	leave        = "\xc3"
	stgRunCode   = makeSaveArea + reserve + save + runHaskell + restore + leave

	saveAreaSize = 0x30
	// stgRunSize is the distance from Haskell's rsp to StgRun's return address.
	stgRunSize = saveAreaSize + 0x4000
	// maxCallArguments bounds the bytes by which a C call lowers rsp.
	maxCallArguments = 1024
)

var stgRunStages = []struct {
	code string
	// size is the distance from rsp to the return address.
	size  target.Addr
	saved bool
}{
	{makeSaveArea, 0, false},
	{reserve, saveAreaSize, false},
	{save, stgRunSize, false},
	{runHaskell, stgRunSize, true},
	{restore, saveAreaSize, true},
	{leave, 0, false},
}

// savedRegisters lists the save area.
var savedRegisters = []target.Reg{target.RBX, target.RBP, target.R12, target.R13, target.R14, target.R15}

var errNoStgRun = errors.New("the C stack has no StgRun frame for this Haskell code (corrupt stack?)")

func (r *runtime) inStgRun(pc target.Addr) bool {
	return r.stgRunAt != 0 && pc-r.stgRunAt < target.Addr(len(stgRunCode))
}

// unwindStgRun unwinds a stop in StgRun itself, whose CFI leaves out its way back.
func (r *runtime) unwindStgRun(step *unwind.Step) error {
	offset := int(step.Frame.PC - r.stgRunAt)
	for _, stage := range stgRunStages {
		if offset -= len(stage.code); offset < 0 {
			return r.returnToC(step, step.Frame.SP+stage.size, stage.saved)
		}
	}
	return errNoStgRun
}

// returnToC gives the frame StgRun's caller, whose return address is at slot.
func (r *runtime) returnToC(step *unwind.Step, slot target.Addr, saved bool) error {
	if ok, err := r.returnsFromStgRun(slot); err != nil {
		return err
	} else if !ok {
		return errNoStgRun
	}
	step.Notef("StgRun entered Haskell, and its return address is at %v", slot)
	step.Keep(target.SetOf(savedRegisters...))
	if saved {
		for i, reg := range savedRegisters {
			step.Restore(reg, slot-saveAreaSize+word*target.Addr(i))
		}
	}
	return step.Return(slot)
}

func (r *runtime) returnsFromStgRun(slot target.Addr) (bool, error) {
	ret, err := r.space.Mem.Word(slot)
	if err != nil || !r.module.HasCode(ret) {
		return false, err
	}
	callee, _ := machine.For(r.space.Arch, r.space.Mem).CallBefore(ret)
	return callee == r.stgRunAt, nil
}

// restingSP returns the rsp that Haskell code has between C calls. It declines
// for native code that merely lacks CFI.
func (r *runtime) restingSP(frame *unwind.Frame) (target.Addr, error) {
	for sp := frame.SP; sp-frame.SP <= maxCallArguments; sp += word {
		found, err := r.returnsFromStgRun(sp + stgRunSize)
		if err != nil {
			break
		}
		if found && !r.returnsBelow(frame, sp) {
			return sp, nil
		}
	}
	// Only Haskell code leaves the C stack to its scheduler without a return.
	if r.runsThread(frame) && !r.returnsBelow(frame, frame.SP+stgRunSize) {
		return 0, errNoStgRun
	}
	return 0, unwind.ErrDeclined
}

// returnsBelow reports whether a frame's code returns, as C does, before rsp rises to limit.
func (r *runtime) returnsBelow(frame *unwind.Frame, limit target.Addr) bool {
	for sim := range machine.Simulate(r.space.Arch, r.space.Mem, frame.Regs, transfers) {
		if sim.SP() >= limit || sim.Event == machine.Returns {
			return sim.SP() < limit
		}
	}
	return false
}
