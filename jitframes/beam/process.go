package beam

import (
	"fmt"
	"math/bits"

	"github.com/jitbt/jitbt/internal/target"
)

// The flags of a process's state.
const (
	freeFlag       = 1 << 10
	exitingFlag    = 1 << 11
	suspendedFlag  = 1 << 16
	collectingFlag = 1 << 17
	// A process may be active or running for its own code or for signals, on a normal scheduler or a dirty one.
	activeFlags  = 1<<13 | 1<<20 | 1<<28
	runningFlags = 1<<15 | 1<<21 | 1<<29 | 1<<30
)

// A process is what one stop shows of an Erlang process.
type process struct {
	addr, pid target.Addr
	state     uint32
	// Its heap and stack share a block.
	heap, heapEnd target.Addr
	// stop and resume are its sp and pc as it last saved them.
	stop, resume target.Addr
}

func (r *runtime) processAt(addr target.Addr) (process, error) {
	f, read := &r.fields, r.mem.Reader()
	p := process{
		addr: addr, pid: read.Word(addr), state: read.U32(f.state.At(read, addr)),
		heap: read.Word(f.heap.At(read, addr)), heapEnd: read.Word(f.heapEnd.At(read, addr)),
		stop: read.Word(f.stop.At(read, addr)), resume: read.Word(f.resume.At(read, addr)),
	}
	if p.pid&immediateMask != pidTag {
		read.Failf("there is no Erlang process at %v", addr)
	}
	return p, read.Err()
}

// hasEnded reports whether the process will run no more code. Its stack may have been freed.
func (p *process) hasEnded() bool { return p.state&(exitingFlag|freeFlag) != 0 }

// isBeingSpawned reports whether a process that no scheduler works on has all its locks taken.
// It is put in the table so, while its other fields are still those of one that has exited.
func (r *runtime) isBeingSpawned(read *target.Reader, p *process) bool {
	const allLocks = 1<<5 - 1
	return p.state&(runningFlags|exitingFlag) == 0 && read.U32(r.fields.locks.At(read, r.fields.state.At(read, p.addr)))&allLocks == allLocks
}

// registeredName returns nothing for a process that has none.
func (r *runtime) registeredName(read *target.Reader, p *process) string {
	if p.state&freeFlag != 0 {
		return "" // the field has another use by then
	}
	entry := read.Word(r.fields.registered.At(read, p.addr))
	if entry == 0 {
		return ""
	}
	return r.atom(read, read.Word(r.fields.registeredName.At(read, entry)))
}

// A processTable has a slot for each process that there may be.
type processTable struct {
	slots target.Addr
	size  uint32
}

// minProcesses and maxProcesses are the emulator's own bounds on that table.
const minProcesses, maxProcesses = 1 << 10, 1 << 27

func (r *runtime) readProcessTable(read *target.Reader) processTable {
	addr := r.findProcessTable()
	if addr == 0 {
		read.Failf("the table of processes was not found")
	}
	table := processTable{read.Word(r.fields.tableSlots.At(read, addr)), read.U32(r.fields.tableSize.At(read, addr))}
	if bits.OnesCount32(table.size) != 1 || table.size < minProcesses || table.size > maxProcesses {
		read.Failf("the table of processes at %v is damaged", addr)
	}
	return table
}

// slotOf returns the process that the table has for a pid. An older pid has the slot in its upper half.
func (r *runtime) slotOf(read *target.Reader, pid target.Addr, table processTable) target.Addr {
	slot := pid >> 32
	if r.fields.pidIsSlot.Is(1) {
		slot = pid >> immediateBits
	}
	return read.Word(table.slots + slot%max(target.Addr(table.size), 1)*word)
}

// numberOf returns the number that a pid stands for. Newer ones hold the slot in place of its low
// bits, and the table gives consecutive numbers slots in different cache lines.
func (r *runtime) numberOf(pid target.Addr, table processTable) int {
	const lineBits = 3
	width, _ := r.fields.pidBits.Lookup()
	number := uint64(pid>>immediateBits) & (1<<width - 1)
	if r.fields.pidIsSlot.Is(1) {
		slot := number & uint64(table.size-1)
		number = number - slot | slot>>lineBits | slot%(1<<lineBits)*uint64(table.size>>lineBits)
	}
	return int(number)
}

// pidText writes a number as Erlang prints the pid.
func (r *runtime) pidText(number int) string {
	width, _ := r.fields.pidLowBits.Lookup()
	return fmt.Sprintf("<0.%d.%d>", number&(1<<width-1), number>>width)
}
