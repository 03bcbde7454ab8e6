package live

import (
	"encoding/binary"
	"unsafe"

	"github.com/jitbt/jitbt/internal/target"
	"golang.org/x/sys/unix"
)

// readRegisters reads a stopped thread. It runs on the tracer's thread.
func (p *Process) readRegisters(tid int) (target.Registers, error) {
	gregs, err := registerSet(tid, unix.NT_PRSTATUS)
	if err != nil {
		return target.Registers{}, err
	}
	regs := p.arch.KernelRegisters(gregs)
	if p.arch == target.ARM64 {
		if pointer, ok := registerWord(tid, unix.NT_ARM_TLS, 0); ok {
			regs.Set(p.arch.TLS, pointer)
		}
		// The mask for code follows that for data. A CPU that cannot sign has neither.
		p.signatureMask, _ = registerWord(tid, unix.NT_ARM_PAC_MASK, 1)
	}
	return regs, nil
}

// SignatureMask implements target.Signer.
func (p *Process) SignatureMask() target.Addr { return p.signatureMask }

// registerSet returns some of a stopped thread's registers, laid out as in that note of a core.
func registerSet(tid int, note uintptr) ([]byte, error) {
	var set [512]byte // more than the general registers of any architecture
	vector := unix.Iovec{Base: &set[0]}
	vector.SetLen(len(set))
	if err := ptrace(unix.PTRACE_GETREGSET, tid, note, unsafe.Pointer(&vector)); err != nil {
		return nil, err
	}
	return set[:vector.Len], nil
}

func registerWord(tid int, note uintptr, index int) (target.Addr, bool) {
	set, _ := registerSet(tid, note)
	if index >= len(set)/target.WordSize {
		return 0, false
	}
	return target.Addr(binary.LittleEndian.Uint64(set[index*target.WordSize:])), true
}
