package x64

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// Offsets in the kernel's signal frame, from the trampoline's sp.
const flagsAt, errorCodeAt, trapAt, faultAddressAt, siginfoAt = 176, 192, 200, 216, 304

// The CPU's exceptions.
const (
	divideError, breakpoint, invalidOpcode            = 0, 3, 6
	noSegment, stackFault, protectionFault, pageFault = 11, 12, 13, 14
	x87Error, alignmentCheck, vectorError             = 16, 17, 19
	pagePresent, pageWrite, pageFetch                 = 1, 2, 16 // of a page fault's error code
	// resumeFlag is saved by a fault, and by an interrupt only in the middle of a string instruction.
	resumeFlag = 1 << 16
)

func (Code) SignalInfo() int64 { return siginfoAt }

func (x Code) SignalFault(sp target.Addr, regs *target.Registers) isa.Fault {
	r := x.Mem.Reader()
	flags, code, trap, addr := r.Word(sp+flagsAt), r.Word(sp+errorCodeAt), r.Word(sp+trapAt), r.Word(sp+faultAddressAt)
	pc, _ := regs.Get(target.RIP)
	if r.Err() == nil && trap == breakpoint && x.has(pc-1, []byte{opTrap}) {
		return isa.Fault{Signal: unix.SIGTRAP, Unproven: true}
	}
	if r.Err() != nil || flags&resumeFlag == 0 {
		return isa.Fault{}
	}
	// An asynchronous signal has that flag too if it comes while the kernel quietly brings in a page.
	text := x.bytesAt(pc)
	in, decoded := decode(text)
	switch trap {
	case pageFault:
		fault := isa.Fault{Signal: unix.SIGSEGV, Addr: addr, HasAddr: true, MayBeBus: code&(pagePresent|pageFetch) == 0, IsRead: code&pageWrite == 0}
		if addr-pc < maxInstruction || decoded && in.touches(addr, text[0] == evex, regs) {
			return fault
		} else if fault.Unproven = true; !decoded || in.hidesAddress(text) {
			return fault
		}
	case divideError: // also the record of a thread that has never faulted
		const extDivide = 6
		if !decoded || in.op&^1 == opUnary8 && in.ext >= extDivide {
			return isa.Fault{Signal: unix.SIGFPE, Addr: pc, HasAddr: true, Unproven: !decoded}
		}
	case invalidOpcode:
		return isa.Fault{Signal: unix.SIGILL, Addr: pc, HasAddr: true, Unproven: in.isString()}
	case x87Error, vectorError:
		return isa.Fault{Signal: unix.SIGFPE, Addr: pc, HasAddr: true, Unproven: in.isString()}
	case protectionFault:
		return isa.Fault{Signal: unix.SIGSEGV, Unproven: in.isString() && isCanonical(regs, target.RDI) && isCanonical(regs, target.RSI)}
	case noSegment, stackFault, alignmentCheck:
		return isa.Fault{Signal: unix.SIGBUS, Unproven: in.isString()}
	}
	return isa.Fault{}
}

// bytesAt reads as much of an instruction as there is.
func (x Code) bytesAt(pc target.Addr) []byte {
	text, err := x.Mem.Bytes(pc, maxInstruction)
	if err != nil {
		text, _ = x.Mem.Bytes(pc, min(maxInstruction, int(target.PageSize-pc%target.PageSize)))
	}
	return text
}

func isCanonical(regs *target.Registers, reg target.Reg) bool {
	const unusedBits = 16
	value, _ := regs.Get(reg)
	return int64(value)<<unusedBits>>unusedBits == int64(value)
}

// isString is true of movs, cmps, stos, lods and scas.
func (in *instruction) isString() bool {
	return 0xa4 <= in.op && in.op <= 0xaf && in.op&^1 != opTestAccum8
}

// touches reports whether the instruction's operand holds an address, or its use of the stack may.
func (in *instruction) touches(addr target.Addr, scalesDisplacement bool, regs *target.Registers) bool {
	const widest, moveAbsolute = 64, 0xa0
	get := func(reg target.Reg) target.Addr { value, _ := regs.Get(reg); return value }
	covers := func(start target.Addr) bool { return addr-start < widest }
	switch {
	case in.isString(): // microcode works ahead of the registers
		return addr-get(target.RDI)+target.PageSize < 2*target.PageSize || addr-get(target.RSI)+target.PageSize < 2*target.PageSize
	case in.op&^3 == moveAbsolute:
		return covers(target.Addr(in.value))
	case in.op == opLeave:
		return covers(get(target.RBP))
	case covers(get(target.RSP) - target.WordSize):
		return true
	case !in.based && !in.noBase && in.scale == 0:
		return false
	}
	base := get(in.index) * target.Addr(in.scale)
	if in.global {
		base = get(target.RIP) + target.Addr(in.size)
	} else if !in.noBase {
		base += get(in.rm)
	}
	for scale := int64(2); scalesDisplacement && in.mod == 1 && scale <= widest; scale *= 2 {
		if covers(base.Add(in.disp * scale)) {
			return true
		}
	}
	return covers(base.Add(in.disp))
}

// hidesAddress is true of what has a segment, a short address, a vector of indexes, a bit's number or a large area.
func (in *instruction) hidesAddress(text []byte) bool {
	const fs, gs, addressSize = 0x64, 0x65, 0x67
	for _, b := range text {
		if b == fs || b == gs || b == addressSize {
			return true
		} else if strings.IndexByte(legacyPrefixes, b) < 0 {
			break
		}
	}
	switch in.op {
	case map38, twoByte | 0xa3, twoByte | 0xab, twoByte | 0xb3, twoByte | 0xbb, twoByte | 0xae, twoByte | 0xc7, twoByte | 0xf7:
		return true
	}
	return false
}
