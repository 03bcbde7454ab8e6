package arm64

import (
	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

func (Code) SignalInfo() int64 { return 0 }

// SignalFault goes by the instruction, since no flag tells a fault from an interrupt.
func (a Code) SignalFault(sp target.Addr, regs *target.Registers) isa.Fault {
	const toldAddressAt = 16
	offset, _ := a.SignalRegisters()
	addr, err := a.Mem.Word(sp.Add(offset - target.WordSize))
	if err != nil {
		return isa.Fault{}
	}
	pc, _ := regs.Get(target.XPC)
	word, err := a.Mem.Uint(pc, Size)
	access := isa.Fault{Signal: unix.SIGSEGV, Addr: addr, HasAddr: true, MayBeBus: true, MayBeRetry: true}
	in := encoding(word)
	isAccess := in.is(0x0a000000, 0x08000000)
	// qemu gives the address of a SIGBUS in the siginfo_t alone.
	if told, err := a.Mem.Word(sp + toldAddressAt); err == nil && isAccess && !in.touches(addr, regs) && in.touches(told, regs) {
		access.Addr, access.Unproven = told, true
	}
	switch {
	case pc%Size != 0:
		return isa.Fault{Signal: unix.SIGBUS, Addr: pc, HasAddr: true}
	case addr == pc:
		access.MayBeBus = false
		return access
	case err != nil:
		access.Unproven = true
		return access
	case in.is(0xffff0000, 0): // udf
		return isa.Fault{Signal: unix.SIGILL, Addr: pc, HasAddr: true}
	case in.is(0xffe0001f, 0xd4200000): // brk
		return isa.Fault{Signal: unix.SIGTRAP}
	case isAccess && in.touches(access.Addr, regs):
		access.IsRead = in.is(0x3a400000, 0x38400000) || in.is(0x3a400000, 0x28400000) // ldr, ldp
		return access
	case in.is(0x9e000000, 0x84000000), in.is(0xfff8f000, 0xd5087000), in.is(0xfffff000, 0xd50b7000), in.is(0xfb200c00, 0x19000400):
		// Scalable vectors, cache lines and whole copies.
		access.Unproven = true
		return access
	case a.at(pc-Size) == syscall:
		return isa.Fault{}
	}
	// Only the signal's own record can tell that the CPU lacks an instruction.
	return isa.Fault{Signal: unix.SIGILL, Addr: pc, HasAddr: true, Unproven: true}
}

// touches reports whether a load or a store may reach an address.
func (in encoding) touches(addr target.Addr, regs *target.Registers) bool {
	const widest, tagBits = 64, 8
	start, _ := regs.Get(in.rn())
	scale := in.field(30, 2)
	if in.has(26) && in.has(23) { // a whole vector
		scale = 4
	}
	switch {
	case in.is(0x3b000000, 0x39000000):
		start = start.Add(in.field(10, 12) << scale)
	case in.is(0x3b200c00, 0x38200800):
		start = start.Add(in.index(regs) << (scale * in.field(12, 1)))
	case in.is(0x3b200000, 0x38000000) && in.field(10, 2) != 1: // 1 adds the offset afterwards
		start = start.Add(in.signed(12, 9))
	case in.is(0x3b000000, 0x29000000): // a pair
		if scale = 2 + in.field(31, 1); in.has(26) {
			scale = 2 + in.field(30, 2)
		}
		start = start.Add(in.signed(15, 7) << scale)
	}
	return (addr-start)<<tagBits>>tagBits < widest
}

// index returns the extended register that a load or a store adds to its base.
func (in encoding) index(regs *target.Registers) int64 {
	const zeroRegister = 31
	value, _ := regs.Get(target.Reg(in.field(16, 5)))
	switch {
	case in.field(16, 5) == zeroRegister:
		return 0
	case in.has(13):
		return int64(value)
	case in.has(15):
		return int64(int32(value))
	}
	return int64(uint32(value))
}
