package live

import (
	"encoding/binary"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// A thread counts as in user mode for userModeLag of its CPU time after a sample.
	samplePeriod, userModeLag = 25 * time.Microsecond, 60 * time.Microsecond
	// samplesAtOnce are granted at a time, so that a probe ends by itself if we are suspended.
	samplesAtOnce = 1000
	// A sample is a header, and the clock's value.
	sampleSize = 16
)

// A userModeProbe tells whether a running thread is outside the kernel, which
// /proc does not. It is a clock of the thread's CPU time, whose ticks leave a
// sample only in user mode; see perf_event_open(2). It sends no signal.
type userModeProbe struct {
	fd int
	// shared is a page of counters, and a page of samples that the kernel keeps overwriting.
	shared []byte
	// The clock stands still once the samples end at granted. Those up to stale are from before it last did.
	granted, stale uint64
}

// openUserModeProbe returns nil where the system forbids it, as containers often do.
func openUserModeProbe(tid int) *userModeProbe {
	attr := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_TASK_CLOCK, Size: unix.PERF_ATTR_SIZE_VER0,
		Sample: uint64(samplePeriod), Sample_type: unix.PERF_SAMPLE_READ,
		Bits: unix.PerfBitDisabled | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
	}
	fd, err := unix.PerfEventOpen(&attr, tid, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return nil
	}
	shared, err := unix.Mmap(fd, 0, 2*os.Getpagesize(), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		unix.Close(fd)
		return nil
	}
	return &userModeProbe{fd: fd, shared: shared}
}

// inUserMode reports whether the thread has just been seen there. A new probe has seen nothing yet.
func (p *userModeProbe) inUserMode() bool {
	head := &(*unix.PerfEventMmapPage)(unsafe.Pointer(&p.shared[0])).Data_head
	end := atomic.LoadUint64(head)
	if end >= p.granted {
		p.granted, p.stale = end+samplesAtOnce*sampleSize, end
		_ = unix.IoctlSetInt(p.fd, unix.PERF_EVENT_IOC_REFRESH, samplesAtOnce) // if not, no sample comes
	}
	if end == p.stale {
		return false
	}
	ring := p.shared[len(p.shared)/2:]
	word := func(back uint64) uint64 { return binary.LittleEndian.Uint64(ring[(end-back)%uint64(len(ring)):]) }
	kind, seen := uint32(word(sampleSize)), word(sampleSize/2)
	var now [8]byte
	_, err := unix.Read(p.fd, now[:])
	return err == nil && kind == unix.PERF_RECORD_SAMPLE && binary.LittleEndian.Uint64(now[:])-seen < uint64(userModeLag) &&
		atomic.LoadUint64(head) < p.granted
}

func (p *userModeProbe) close() {
	_ = unix.Munmap(p.shared)
	unix.Close(p.fd)
}
