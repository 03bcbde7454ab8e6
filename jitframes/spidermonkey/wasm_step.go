package spidermonkey

// WebAssembly keeps a chain of frame pointers in every version:
//
//	rbp+8  return address (at rbp+16 in version 78, above the instance's TlsData)
//	rbp    the caller's rbp
//
// Its functions are joined to the rest by stubs: entries from C++ and from JIT
// code, exits to both, thunks for builtins, and the stubs of traps and throws.
// Those move rsp and rbp in many ways, but are short, so they are run ahead to
// their return. Only Ion calls a function directly, under an exit header that
// nothing returns through.

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// exitTag marks a frame pointer that leads out of WebAssembly's chain.
const exitTag = 1

// A wasmReturn is how a frame returns to its caller.
type wasmReturn struct {
	pc, sp addr
	regs   target.Registers
	// trapped says that pc is no return address, but follows a trap.
	trapped bool
	how     string
}

// unwindWasm finds the caller of a frame of WebAssembly code.
func (v *view) unwindWasm(step *unwind.Step, found *located) error {
	at, place, code := step.Frame, found.wasm, found.wasm.code
	at.Start = code.start

	ret, err := v.wasmReturnOf(place, at)
	if err == nil {
		err = v.checkWasmReturn(code, at, ret)
	}
	if err != nil {
		return err
	}
	if step.Tracing() {
		step.Notef("WebAssembly code from %v to %v; its caller was found %s", code.start, code.end, ret.how)
	}
	if ret.trapped {
		found.caller = reached{ret.pc, ret.sp, true}
	}
	given := target.SetOf(target.RBP)
	switch {
	case code.kind == wasmNativeEntry:
		given = step.Arch.Preserved
	case code.kind == wasmJitEntry && !v.layout.frames.chained:
		// It was called like a script, and leaves no rbp for its caller.
		h, err := v.headerAt(ret.sp - wordSize)
		if err == nil {
			err = v.checkReturn(h)
		}
		if err != nil {
			return err
		}
		given, found.caller = 0, reached{pc: ret.pc, sp: ret.sp}
	case v.layout.frames.chained:
		if fp, ok := ret.regs.Get(target.RBP); ok {
			ret.regs.Set(target.RBP, fp&^exitTag)
		}
	}
	step.SetFrom(&ret.regs, given)
	step.Set(target.RIP, ret.pc)
	step.Set(target.RSP, ret.sp)
	return nil
}

func (v *view) wasmReturnOf(place wasmPlace, at *unwind.Frame) (wasmReturn, error) {
	switch place.code.kind {
	case wasmFunction:
		return v.functionReturn(place, at)
	case wasmTrapExit:
		return v.trapReturn(place.code, at)
	case wasmThrow:
		return v.throwReturn(place.code, at)
	case wasmIsland:
		return v.framelessReturn(at, at.SP)
	}
	return v.stubReturn(place.code, at)
}

func (v *view) checkWasmReturn(code *wasmCode, at *unwind.Frame, ret wasmReturn) error {
	fits := v.isGenerated(ret.pc)
	if code.kind == wasmNativeEntry {
		fits = v.inEngine(ret.pc)
	} else if fits {
		fits = v.wasmAt(ret.pc-1) != nil || v.blockAt(ret.pc) != nil
	}
	if !fits {
		return damaged(at.SP, "%v is not an address that WebAssembly returns to", ret.pc)
	}
	return nil
}

// functionReturn follows rbp, unless the function's frame is not in place.
func (v *view) functionReturn(place wasmPlace, at *unwind.Frame) (wasmReturn, error) {
	code, pc := place.code, place.pc
	if place.trapped {
		pc -= trapInstructionSize
	} else if !place.interrupted {
		return v.linkedReturn(code, at)
	}
	if pushed, ok := v.halfFramed(code, pc); ok {
		return v.framelessReturn(at, at.SP+pushed)
	}
	if ret, ok, err := v.tailCallReturn(code, at); ok {
		return ret, err
	}
	return v.linkedReturn(code, at)
}

// halfFramed reports whether rbp is still, or again, the caller's, and how many
// bytes then lie on the return address.
func (v *view) halfFramed(code *wasmCode, pc addr) (pushed addr, ok bool) {
	const longestPrologue = 3 // bytes of pushes
	r := v.mem.Reader()
	next := readBytes(r, pc, min(code.end-pc, longestPrologue))
	if pc == code.ret {
		return 0, true
	}
	if register, size := pushOrPop(next, opPop); pc+addr(size) == code.ret && register != target.RBP {
		return wordSize, true
	}
	entry := code.direct
	if pc < entry {
		entry = code.start
	}
	prologue := readBytes(r, entry, min(code.end-entry, longestPrologue))
	for entry < pc {
		_, size := pushOrPop(prologue, opPush)
		if size == 0 {
			// A signature check with no prologue before it has no frame at all.
			return 0, pushed == 0
		}
		entry, prologue, pushed = entry+addr(size), prologue[size:], pushed+wordSize
	}
	return pushed, true
}

func (v *view) framelessReturn(at *unwind.Frame, slot addr) (wasmReturn, error) {
	pc, err := v.mem.Word(slot)
	return wasmReturn{pc: pc, sp: slot + wordSize, regs: at.Regs, how: "from rsp, as it has no frame here"}, err
}

func (v *view) linkedReturn(code *wasmCode, at *unwind.Frame) (wasmReturn, error) {
	fp, ok := at.Regs.Get(target.RBP)
	if !ok {
		return wasmReturn{}, fmt.Errorf("cannot unwind the WebAssembly at %v: rbp is not known", at.PC)
	}
	if fp &^= exitTag; fp < at.SP || fp%wordSize != 0 {
		return wasmReturn{}, damaged(at.SP, "%v is not a WebAssembly frame pointer", fp)
	}
	r, slot := v.mem.Reader(), fp+code.layout.returnOffset
	ret := wasmReturn{pc: r.Word(slot), sp: slot + wordSize, how: "from rbp"}
	ret.regs.Set(target.RBP, r.Word(fp))
	return ret, r.Err()
}

// stubReturn runs a stub on to its ret. The pc is zero if only a later call can tell it.
func (v *view) stubReturn(code *wasmCode, at *unwind.Frame) (wasmReturn, error) {
	for f := range machine.Simulate(target.AMD64, v.mem, at.Regs, lookAheadEvents) {
		slot := f.SP()
		switch {
		case f.PC < code.start || f.PC >= code.end:
			f.Abandon()
			continue
		case f.Event == machine.JumpsThrough && code.kind == wasmJitEntry:
			// It passes an exception on, having made its frame an exit frame.
			slot += footerGap
			if v.layout.frames.chained {
				fp, _ := f.Word(slot)
				f.Regs.Set(target.RBP, fp)
				slot += wordSize
			}
		case f.Event != machine.Returns:
			continue
		}
		pc, _ := f.Word(slot)
		_, err := v.mem.Word(slot)
		return wasmReturn{pc: pc, sp: slot + wordSize, regs: f.Regs, how: "by running the stub ahead to its return"}, err
	}
	if code.kind != wasmNativeEntry && code.kind != wasmJitEntry {
		return v.linkedReturn(code, at) // an exit that is about to throw
	}
	return wasmReturn{}, fmt.Errorf("cannot unwind the WebAssembly stub at %v: its stack is damaged or unreadable", at.PC)
}

// The steps by which a tail call takes its frame down: CodeRangeUnwindInfo::UnwindHow.
const (
	tailFramed   = iota
	tailInRegs   // the return address is in r10, and the caller's rbp in r11
	tailFPInReg  // the return address is at rsp again
	tailLinkReg  // on other CPUs
	tailUnframed // rbp is the caller's, too
)

// tailCallReturn reports whether a function is amid a tail call, and how it returns then.
func (v *view) tailCallReturn(code *wasmCode, at *unwind.Frame) (ret wasmReturn, amid bool, err error) {
	const infoSize, infoStep = 8, 4 // a u32 offset into the code, and a u32 step
	if code.layout.code.unwindInfo == 0 {
		return ret, false, nil
	}
	r := v.mem.Reader()
	infos := readVector(r, code.tables+code.layout.code.unwindInfo, infoSize)
	i := infos.last(func(info addr) bool { return code.base+addr(r.U32(info)) <= at.PC })
	if i < 0 || code.base+addr(r.U32(infos.at(i))) < code.start || r.U32(infos.at(i)+infoStep) == tailFramed {
		return ret, false, nil
	}
	ret, err = v.framelessReturn(at, at.SP)
	switch r.U32(infos.at(i) + infoStep) {
	case tailInRegs:
		ret.pc, _ = at.Regs.Get(target.R10)
		fallthrough
	case tailFPInReg:
		fp, _ := at.Regs.Get(target.R11)
		ret.regs.Set(target.RBP, fp)
	}
	ret.how = "from the engine's record of a tail call"
	return ret, true, err
}

// ionCallingWasm finds the frame of Ion code that has called a function directly.
// Before frames were chained, it leaves a tagged pointer to its exit header in rbp.
func (v *view) ionCallingWasm(code *block, s site) (frame, bool) {
	const maxArgumentCode = 1 << 10
	at := s.fp &^ exitTag
	if code.class != ionCode || s.fp&exitTag == 0 || at < s.sp+footerGap {
		return frame{}, false
	}
	h, ok := v.linkedHeader(at)
	if !ok || h.caller != ionFrame || h.size != shortHeader || s.pc-h.returnTo > maxArgumentCode {
		return frame{}, false
	}
	return v.callerOf(h), true
}
