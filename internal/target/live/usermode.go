package live

import (
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A thread counts as in user mode for userModeLag of its CPU time after a sample.
	samplePeriod, userModeLag = 25 * time.Microsecond, 60 * time.Microsecond
	samplesAtOnce             = 1000
	// A sample is a header, and the clock's value.
	sampleSize = 16
)

// A userModeProbe tells whether a running thread is outside the kernel, which
// /proc does not. Its clock always runs, but leaves samples only in user mode.
type userModeProbe struct {
	*cpuClock
	// The clock stands still once the samples end at granted. Those up to stale are from before it last did.
	granted, stale uint64
}

// openUserModeProbe returns nil if there is no clock.
func openUserModeProbe(tid int) *userModeProbe {
	attr := unix.PerfEventAttr{Sample_type: unix.PERF_SAMPLE_READ, Bits: unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv}
	if clock := openCPUClock(tid, samplePeriod, attr, sampleSize); clock != nil {
		return &userModeProbe{cpuClock: clock}
	}
	return nil
}

// inUserMode reports whether the thread has just been seen there. A new probe has seen nothing yet.
func (p *userModeProbe) inUserMode() bool {
	end := p.written()
	if end >= p.granted {
		p.granted, p.stale = end+samplesAtOnce*sampleSize, end
		p.run(samplesAtOnce)
	}
	if end == p.stale {
		return false
	}
	word := func(back uint64) uint64 { return binary.LittleEndian.Uint64(p.ring[(end-back)%uint64(len(p.ring)):]) }
	kind, seen := uint32(word(sampleSize)), word(sampleSize/2)
	now, err := p.elapsed()
	return err == nil && kind == unix.PERF_RECORD_SAMPLE && uint64(now)-seen < uint64(userModeLag) && p.written() < p.granted
}

// elapsed returns the CPU time that the thread has had while the clock ran.
func (p *userModeProbe) elapsed() (time.Duration, error) {
	var now [8]byte
	_, err := unix.Read(p.fd, now[:])
	return time.Duration(binary.LittleEndian.Uint64(now[:])), err
}
