package limits

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Go ends the process when it runs out of memory, so what can grow far beyond the
// size of its input asks here first: unpacked data, tables and captured stacks.
const (
	// measureEvery is how much is granted between two measurements of the room that is left.
	measureEvery = 4 << 20
	// slack is kept for what does not ask, such as the report of a refusal.
	slack = 24 << 20
	// collectEvery keeps a run of refusals from costing a garbage collection each.
	collectEvery = time.Second
)

// ErrNoRoom is in each error that a cap on memory causes.
var ErrNoRoom = errors.New("there is not enough memory")

// usage is what the whole process has asked for.
var usage struct {
	sync.Mutex
	unmeasured int
	pacing     bool
	refusedAt  time.Time
	// addressCeiling is how much Go can map in all under ulimit -v.
	addressCeiling int
}

// PaceCollector has the garbage collector keep within the caps from now on. It is
// for front ends whose Go runtime is jitbt's alone.
func PaceCollector() {
	usage.Lock()
	defer usage.Unlock()
	usage.pacing = true
	measure()
}

// Afford fails if allocating size bytes could exceed a cap on memory.
func Afford(size int) error { return Allocate(size, func() {}) }

// Allocate is Afford, and then calls allocate before anyone else can be promised the same room.
func Allocate(size int, allocate func()) error {
	usage.Lock()
	defer usage.Unlock()
	if usage.unmeasured += size; usage.unmeasured >= measureEvery && !measure().holds(size) {
		if time.Since(usage.refusedAt) > collectEvery {
			runtime.GC()
		}
		if r := measure(); !r.holds(size) {
			usage.refusedAt = time.Now()
			usage.unmeasured = measureEvery // so that the next to ask is not let through unseen
			return noRoom(r.cap)
		}
	}
	allocate()
	return nil
}

// Room returns how many bytes the caps on memory leave, which is math.MaxInt without any.
func Room() int {
	usage.Lock()
	defer usage.Unlock()
	r := measure()
	return r.fresh + r.idle
}

// Map calls mapFile, which maps size bytes, unless that would take the address space that the heap needs to grow.
func Map(size int, mapFile func() error) error {
	usage.Lock()
	defer usage.Unlock()
	free, capped := freeUnder(unix.RLIMIT_AS, statmSize)
	if !capped {
		return mapFile()
	}
	if free-size < runtimeOwn || wholeArenas(free) > 0 && wholeArenas(free-size) == 0 {
		return noRoom(addressCap)
	}
	defer measure()
	return mapFile()
}

func noRoom(cap string) error { return fmt.Errorf("%w under %s", ErrNoRoom, cap) }

// Size writes a number of bytes in the largest unit that divides it.
func Size(bytes int64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB", "TiB"}
	for ; bytes != 0 && bytes%1024 == 0 && len(units) > 1; units = units[1:] {
		bytes /= 1024
	}
	return fmt.Sprintf("%d %s", bytes, units[0])
}
