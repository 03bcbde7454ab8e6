package live

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/jitbt/jitbt/internal/target"
	"golang.org/x/sys/unix"
)

const (
	// A sample is at most maxSample long, and most of that may be stack.
	maxSample, sampledStack = 64 << 10, 63 << 10
	// A snapshot waits for the thread to get a CPU, and to use it in the kernel.
	snapshotPeriod, snapshotPatience = 100 * time.Microsecond, 20 * time.Millisecond
)

// Snapshot returns a thread that is busy in the kernel, as it entered it, without a
// stop. Reads of the top of its stack give what that then held, until DropStackCopies.
// It fails without the privilege to sample the kernel.
func (w *Watch) Snapshot() (target.Thread, bool) {
	return w.snapshot(unix.PerfBitExcludeUser, snapshotPeriod)
}

// SnapshotAfter is Snapshot wherever the thread is when it has used some more CPU time.
// Without that privilege it waits until the thread is in its own code.
func (w *Watch) SnapshotAfter(cpu time.Duration) (target.Thread, bool) {
	if mayWatchKernel() {
		return w.snapshot(0, cpu)
	}
	return w.snapshot(unix.PerfBitExcludeKernel|unix.PerfBitExcludeHv, cpu)
}

var mayWatchKernel = sync.OnceValue(func() bool {
	clock := openCPUClock(0, snapshotPeriod, unix.PerfEventAttr{}, 0)
	if clock != nil {
		clock.close()
	}
	return clock != nil
})

func (w *Watch) snapshot(bits uint64, period time.Duration) (target.Thread, bool) {
	attr := unix.PerfEventAttr{
		Sample_type: unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER, Sample_stack_user: sampledStack,
		Bits: bits,
	}
	for number := range sampledRegisters {
		attr.Sample_regs_user |= 1 << number
	}
	clock := openCPUClock(w.ID, period, attr, maxSample)
	if clock == nil {
		return target.Thread{}, false
	}
	defer clock.close()
	clock.run(1)
	for start := time.Now(); clock.written() == 0; w.p.nap(max(period, time.Since(start)/4)) {
		if time.Since(start) > snapshotPatience {
			return target.Thread{}, false
		}
	}
	size := clock.written()
	regs, stack, ok := parseSnapshot(clock.ring[:min(size, maxSample)])
	sp, _ := regs.Get(w.p.arch.SP)
	// A second sample may have begun to overwrite the first.
	if !ok || size > maxSample || clock.written() != size {
		return target.Thread{}, false
	}
	if pointer, ok := w.p.threadPointer(w.ID); ok {
		regs.Set(w.p.arch.TLS, pointer)
	}
	w.p.copies = append(w.p.copies, stackCopy{sp, stack})
	return target.Thread{ID: w.ID, Name: w.Name(), Regs: regs}, true
}

// parseSnapshot reads a sample: its header, the ABI, the registers in the order of
// their numbers, the room for the stack, that room, and how much of it is filled.
func parseSnapshot(sample []byte) (regs target.Registers, stack []byte, ok bool) {
	next := func() uint64 {
		word := binary.LittleEndian.Uint64(sample)
		sample = sample[target.WordSize:]
		return word
	}
	const otherWords = 4
	if len(sample) < (otherWords+len(sampledRegisters))*target.WordSize+sampledStack ||
		uint32(next()) != unix.PERF_RECORD_SAMPLE || next() != unix.PERF_SAMPLE_REGS_ABI_64 {
		return regs, nil, false
	}
	for number := range 64 {
		if reg, sampled := sampledRegisters[number]; sampled {
			regs.Set(reg, target.Addr(next()))
		}
	}
	if next() != sampledStack {
		return regs, nil, false
	}
	stack, sample = sample[:sampledStack], sample[sampledStack:]
	stack = append([]byte(nil), stack[:min(next(), sampledStack)]...)
	return regs, stack, len(stack) > 0
}
