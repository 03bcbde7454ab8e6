package wasm

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

// ExitTag marks a frame pointer that leads out of WebAssembly's chain.
const ExitTag = 1

// A Caller is how a frame returns.
type Caller struct {
	machine.CallerState
	// Trapped says that PC is no return address, but follows a trap.
	Trapped bool
	// ViaHeader says that the frame was called like a script, under a header with sizes, and leaves no frame pointer.
	ViaHeader bool
	// How it was found, for "jitbt explain".
	How string
}

func returnsTo(pc, sp addr, regs target.Registers, how string) Caller {
	return Caller{CallerState: machine.CallerState{PC: pc, SP: sp, Regs: regs}, How: how}
}

// CallerOf finds the caller of a frame.
func (m *Map) CallerOf(place Place, at *unwind.Frame) (Caller, error) {
	ret, err := m.returnOf(place, at)
	given := target.SetOf(m.Arch.FP)
	switch fp, hasFP := ret.Regs.Get(m.Arch.FP); {
	case err != nil:
	case place.Code.kind == nativeEntry && m.InEngine(ret.PC):
		given = m.Arch.Preserved
	case place.Code.kind == nativeEntry, !m.IsGenerated(ret.PC), m.At(ret.PC-1) == nil && m.BlockAt(ret.PC) == nil:
		err = process.Damaged(at.SP, "%v is not an address that WebAssembly returns to", ret.PC)
	case m.Layout.Frames.Chained && hasFP:
		ret.Regs.Set(m.Arch.FP, fp&^ExitTag)
	case !m.Layout.Frames.Chained && place.Code.kind == jitEntry:
		ret.ViaHeader, given = true, 0
	}
	ret.CallerState = ret.Only(given)
	return ret, err
}

func (m *Map) returnOf(place Place, at *unwind.Frame) (Caller, error) {
	switch place.Code.kind {
	case function:
		return m.functionReturn(place, at)
	case trapExit:
		return m.trapReturn(place.Code, at)
	case throwStub:
		return m.throwReturn(place.Code, at)
	case island:
		return m.framelessReturn(at, at.SP)
	}
	return m.stubReturn(place.Code, at)
}

// functionReturn follows fp, unless the function's frame is not in place.
func (m *Map) functionReturn(place Place, at *unwind.Frame) (Caller, error) {
	code, pc := place.Code, place.PC
	if place.Trapped {
		pc -= m.TrapSize
	} else if !place.Interrupted {
		return m.linkedReturn(code, at)
	}
	if pushed, ok := m.halfFramed(code, pc); ok {
		return m.framelessReturn(at, at.SP+pushed)
	}
	if ret, ok, err := m.tailCallReturn(code, at); ok {
		return ret, err
	}
	return m.linkedReturn(code, at)
}

// halfFramed reports whether the frame pointer is still, or again, the caller's, and how many
// bytes then lie on the return address.
func (m *Map) halfFramed(code *Code, pc addr) (pushed addr, ok bool) {
	if pc == code.ret {
		return 0, true
	} else if register, next := m.Transfer(isa.Load, pc); next == code.ret && register != m.Arch.FP {
		return wordSize, true
	}
	entry := code.direct
	if pc < entry {
		entry = code.Start
	}
	for at := entry; at < pc; pushed += wordSize {
		if _, at = m.Transfer(isa.Store, at); at == 0 || at-entry > m.WasmPrologue {
			// A signature check with no prologue before it has no frame at all.
			return 0, pushed == 0
		}
	}
	return pushed, true
}

func (m *Map) framelessReturn(at *unwind.Frame, slot addr) (Caller, error) {
	pc, err := m.Mem.Word(slot)
	return returnsTo(pc, slot+wordSize, at.Regs, "from the stack pointer, as it has no frame here"), err
}

func (m *Map) linkedReturn(code *Code, at *unwind.Frame) (Caller, error) {
	fp, ok := at.Regs.Get(m.Arch.FP)
	if !ok {
		return Caller{}, fmt.Errorf("cannot unwind the WebAssembly at %v: %s is not known", at.PC, m.Arch.Names[m.Arch.FP])
	}
	if fp &^= ExitTag; fp < at.SP || fp%wordSize != 0 {
		return Caller{}, process.Damaged(at.SP, "%v is not a WebAssembly frame pointer", fp)
	}
	r := m.Mem.Reader()
	slot := code.layout.ReturnOffset.At(r, fp)
	ret := returnsTo(r.Word(slot), slot+wordSize, target.Registers{}, "from the frame pointer")
	ret.Regs.Set(m.Arch.FP, r.Word(fp))
	return ret, r.Err()
}

// stubReturn runs a stub on to its return. The pc is zero if only a later call can tell it.
func (m *Map) stubReturn(code *Code, at *unwind.Frame) (Caller, error) {
	for f := range machine.Simulate(m.Arch, m.Mem, at.Regs, jitcode.LookAheadEvents) {
		slot := f.SP()
		switch {
		case !code.Contains(f.PC):
			f.Abandon()
			continue
		case f.Event == machine.JumpsThrough && code.kind == jitEntry:
			// It passes an exception on, having made its frame an exit frame.
			slot += wordSize // the footer
			if m.Layout.Frames.Chained {
				fp, _ := f.Word(slot)
				f.Regs.Set(m.Arch.FP, fp)
				slot += wordSize
			}
		case f.Event != machine.Returns:
			continue
		}
		_, err := m.Mem.Word(slot)
		return Caller{CallerState: f.CallerAt(slot), How: "by running the stub ahead to its return"}, err
	}
	if code.kind != nativeEntry && code.kind != jitEntry {
		return m.linkedReturn(code, at) // an exit that is about to throw
	}
	return Caller{}, fmt.Errorf("cannot unwind the WebAssembly stub at %v: its stack is damaged or unreadable", at.PC)
}

// The steps by which a tail call takes its frame down: CodeRangeUnwindInfo::UnwindHow.
const (
	tailFramed   = iota
	tailInRegs   // the return address and the caller's frame pointer are in registers
	tailFPInReg  // the return address is at sp again
	tailLinkReg  // on other CPUs
	tailUnframed // fp is the caller's, too
)

// tailCallReturn reports whether a function is amid a tail call, and how it returns then.
func (m *Map) tailCallReturn(code *Code, at *unwind.Frame) (ret Caller, amid bool, err error) {
	const infoSize, infoStep = 8, 4 // a u32 offset into the code, and a u32 step
	if !code.layout.UnwindInfo.Known() {
		return ret, false, nil
	}
	r := m.Mem.Reader()
	infos := readVector(r, code.layout.UnwindInfo.At(r, code.tables), infoSize)
	i := infos.last(func(info addr) bool { return code.base+addr(r.U32(info)) <= at.PC })
	if i < 0 || code.base+addr(r.U32(infos.at(i))) < code.Start || r.U32(infos.at(i)+infoStep) == tailFramed {
		return ret, false, nil
	}
	ret, err = m.framelessReturn(at, at.SP)
	switch r.U32(infos.at(i) + infoStep) {
	case tailInRegs:
		ret.PC, _ = at.Regs.Get(m.TailCallReturn)
		fallthrough
	case tailFPInReg:
		fp, _ := at.Regs.Get(m.TailCallFP)
		ret.Regs.Set(m.Arch.FP, fp)
	}
	ret.How = "from the engine's record of a tail call"
	return ret, true, err
}
