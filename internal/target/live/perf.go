package live

import (
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A cpuClock samples a thread as it uses CPU time; see perf_event_open(2). It
// neither stops the thread nor sends it a signal.
type cpuClock struct {
	fd int
	// shared is a page of counters and then ring, which the kernel keeps overwriting with samples.
	shared, ring []byte
}

// openCPUClock returns nil where the system forbids it, as containers often do.
// attr says what to sample, and ringSize is a power of two.
func openCPUClock(tid int, period time.Duration, attr unix.PerfEventAttr, ringSize int) *cpuClock {
	attr.Type, attr.Config, attr.Size = unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_TASK_CLOCK, unix.PERF_ATTR_SIZE_VER3
	attr.Sample, attr.Bits = uint64(period), attr.Bits|unix.PerfBitDisabled
	fd, err := unix.PerfEventOpen(&attr, tid, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return nil
	}
	page := os.Getpagesize()
	shared, err := unix.Mmap(fd, 0, page+max(page, ringSize), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		unix.Close(fd)
		return nil
	}
	return &cpuClock{fd, shared, shared[page:]}
}

// run starts the clock, which stops by itself after so many samples, even if we are suspended.
func (c *cpuClock) run(samples int) {
	_ = unix.IoctlSetInt(c.fd, unix.PERF_EVENT_IOC_REFRESH, samples) // if it fails, no sample comes
}

// written counts the bytes that have gone into the ring.
func (c *cpuClock) written() uint64 {
	return atomic.LoadUint64(&(*unix.PerfEventMmapPage)(unsafe.Pointer(&c.shared[0])).Data_head)
}

func (c *cpuClock) close() {
	_ = unix.Munmap(c.shared)
	unix.Close(c.fd)
}
