package core

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// The notes that debug/elf has no name for.
const (
	noteAuxv    elf.NType = 6
	noteSiginfo elf.NType = 0x53494749
	noteFile    elf.NType = 0x46494c45

	// These follow each thread's status on arm64.
	noteThreadPointer  elf.NType = 0x401 // NT_ARM_TLS
	noteSignatureMasks elf.NType = 0x406 // NT_ARM_PAC_MASK: for data, then for code
)

// Offsets in the notes, which are the same on every 64-bit Linux that we support.
const (
	statusSignal    = 12 // elf_prstatus.pr_cursig
	statusThread    = 32 // pr_pid
	statusRegisters = 112

	infoUser    = 16 // elf_prpsinfo.pr_uid
	infoPID     = 24 // pr_pid
	infoName    = 40 // pr_fname
	infoCommand = 56 // pr_psargs
	infoSize    = 136

	siginfoNumber = 0
	siginfoCode   = 8
	siginfoAddr   = 16
	siginfoSize   = 128
)

const (
	auxPageSize    = 6  // AT_PAGESZ
	auxLoader      = 7  // AT_BASE
	auxEntry       = 9  // AT_ENTRY
	auxProgramPath = 31 // AT_EXECFN
	auxVDSO        = 33 // AT_SYSINFO_EHDR

	// A fault has an address if its si_code lies between these.
	sentByUser   = 0    // SI_USER
	sentByKernel = 0x80 // SI_KERNEL
)

var faults = []unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE}

// A Signal is what ended a process.
type Signal struct {
	Number      int
	Name        string // such as "SIGSEGV"
	Description string // such as "segmentation fault"
	// Addr is the address that faulted, if HasAddr.
	Addr    target.Addr
	HasAddr bool
}

// notes is what a core says of its process, apart from memory.
type notes struct {
	pid           int
	user          uint32
	name, command string
	// threads is in the core's order. Both writers put the signalled one first.
	threads             []target.Thread
	signal              *Signal
	files               []target.Mapping
	entry, vdso         target.Addr
	loader, programPath target.Addr
	pageSize            uint64
	signatureMask       target.Addr
}

// add takes in records of a note segment. One that is too short is ignored.
func (n *notes) add(arch *target.Arch, segment []byte) {
	for note := range target.Notes(segment, 4) {
		if note.Owner == "LINUX" && arch == target.ARM64 {
			n.addARM64(elf.NType(note.Type), note.Data)
		}
		if note.Owner != "CORE" {
			continue
		}
		switch kind, data := elf.NType(note.Type), note.Data; {
		case kind == elf.NT_PRSTATUS && len(data) >= statusRegisters:
			n.addThread(arch, data)
		case kind == elf.NT_PRPSINFO && len(data) >= infoSize:
			n.pid, n.user = int32At(data, infoPID), uint32(int32At(data, infoUser))
			n.name = unix.ByteSliceToString(data[infoName:infoCommand])
			n.command = strings.TrimSpace(unix.ByteSliceToString(data[infoCommand:infoSize]))
		case kind == noteSiginfo && len(data) >= siginfoSize && len(n.threads) == 1:
			n.addFault(data)
		case kind == noteAuxv:
			n.addAuxv(data)
		case kind == noteFile:
			n.files = parseFiles(data)
		}
	}
}

func (n *notes) addThread(arch *target.Arch, status []byte) {
	n.threads = append(n.threads, target.Thread{
		ID:   int32At(status, statusThread),
		Regs: arch.KernelRegisters(status[statusRegisters:]),
	})
	// SIGSTOP is how a debugger holds a process, and ends none.
	signal := unix.Signal(binary.LittleEndian.Uint16(status[statusSignal:]))
	if len(n.threads) > 1 || signal == 0 || signal == unix.SIGSTOP {
		return
	}
	n.signal = &Signal{Number: int(signal), Name: unix.SignalName(signal), Description: signal.String()}
	if n.signal.Name == "" {
		n.signal.Name = fmt.Sprintf("SIG%d", n.signal.Number)
	}
}

func (n *notes) addARM64(kind elf.NType, data []byte) {
	switch {
	case kind == noteThreadPointer && len(data) >= target.WordSize && len(n.threads) > 0:
		n.threads[len(n.threads)-1].Regs.Set(target.TPIDR, wordAt(data, 0))
	case kind == noteSignatureMasks && len(data) >= 2*target.WordSize:
		n.signatureMask = wordAt(data, 1)
	}
}

func (n *notes) addFault(siginfo []byte) {
	number, code := int32At(siginfo, siginfoNumber), int32At(siginfo, siginfoCode)
	if n.signal != nil && n.signal.Number == number && slices.Contains(faults, unix.Signal(number)) &&
		sentByUser < code && code < sentByKernel {
		n.signal.Addr, n.signal.HasAddr = wordAt(siginfo[siginfoAddr:], 0), true
	}
}

func (n *notes) addAuxv(pairs []byte) {
	for ; len(pairs) >= 2*target.WordSize; pairs = pairs[2*target.WordSize:] {
		switch wordAt(pairs, 0) {
		case auxEntry:
			n.entry = wordAt(pairs, 1)
		case auxPageSize:
			n.pageSize = uint64(wordAt(pairs, 1))
		case auxLoader:
			n.loader = wordAt(pairs, 1)
		case auxProgramPath:
			n.programPath = wordAt(pairs, 1)
		case auxVDSO:
			n.vdso = wordAt(pairs, 1)
		}
	}
}

// parseFiles reads NT_FILE: a count and a unit of offsets, then the start, end
// and offset of each mapping, then their names.
func parseFiles(data []byte) []target.Mapping {
	const headSize, rowSize = 2 * target.WordSize, 3 * target.WordSize
	if len(data) < headSize {
		return nil
	}
	count, unit, rows := uint64(wordAt(data, 0)), wordAt(data, 1), data[headSize:]
	if count > uint64(len(rows)/rowSize) {
		return nil
	}
	var files []target.Mapping
	names := rows[count*rowSize:]
	for row := range slices.Chunk(rows[:count*rowSize], rowSize) {
		var name []byte
		name, names, _ = bytes.Cut(names, []byte{0})
		file := target.Mapping{
			Start: wordAt(row, 0), End: wordAt(row, 1), Offset: uint64(wordAt(row, 2) * unit),
			Path: target.FilePath(string(name)),
		}
		if file.Start < file.End && file.Path != "" {
			files = append(files, file)
		}
	}
	return files
}

func int32At(data []byte, offset int) int {
	return int(int32(binary.LittleEndian.Uint32(data[offset:])))
}

func wordAt(words []byte, index int) target.Addr {
	return target.Addr(binary.LittleEndian.Uint64(words[index*target.WordSize:]))
}
