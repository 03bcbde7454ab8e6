package limits

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// Go ends the process when it runs out of memory, so whatever grows with the
// input asks here first.
const (
	// measureEvery is how much is granted between two looks at the room that is left.
	measureEvery = 4 << 20
	// slack is kept for what does not ask, such as the report of a refusal.
	slack = 24 << 20
	// collectEvery keeps a run of refusals from costing a garbage collection each.
	collectEvery = time.Second
)

// ErrNoRoom is in each error that a cap on memory causes.
var ErrNoRoom = errors.New("there is not enough memory")

var ledger struct {
	sync.Mutex
	unmeasured int
	pacing     bool
	refusedAt  time.Time
}

// PaceCollector has the garbage collector keep within the caps from now on. It is
// for front ends whose Go runtime is jitbt's alone.
func PaceCollector() {
	ledger.Lock()
	defer ledger.Unlock()
	ledger.pacing = true
	look()
}

// look measures the room. The ledger must be locked.
func look() room {
	r := measure()
	if ledger.unmeasured = 0; ledger.pacing && r.cap != "" {
		debug.SetMemoryLimit(int64(max(r.held+r.total-slack, slack)))
	}
	return r
}

// Afford fails if allocating size bytes could exceed a cap on memory.
func Afford(size int) error { return Allocate(size, func() {}) }

// Allocate is Afford, and then calls allocate before anyone else can be promised the same room.
func Allocate(size int, allocate func()) error {
	ledger.Lock()
	defer ledger.Unlock()
	if ledger.unmeasured += size; ledger.unmeasured >= measureEvery && !look().holds(size) {
		if time.Since(ledger.refusedAt) > collectEvery {
			runtime.GC()
		}
		if r := look(); !r.holds(size) {
			ledger.refusedAt = time.Now()
			ledger.unmeasured = measureEvery // so that the next to ask is not let through unseen
			return r.refusal()
		}
	}
	allocate()
	return nil
}

// Room returns how many bytes the caps on memory leave, which is math.MaxInt without any.
func Room() int {
	ledger.Lock()
	defer ledger.Unlock()
	return look().total
}

// Map calls mapFile, which maps size bytes, if that leaves the heap room to grow.
func Map(size int, mapFile func() error) error {
	ledger.Lock()
	defer ledger.Unlock()
	if free, capped := freeAddresses(); capped && free-size < arenaSize+runtimeOwn {
		// The heap can have no further arena, and must make do with what it has.
		if _, idle := goMemory(); free-size < runtimeOwn || idle+restOfArena() < 2*slack {
			return room{cap: addressCap}.refusal()
		}
	}
	err := mapFile()
	if ledger.unmeasured += size; ledger.unmeasured >= measureEvery {
		look()
	}
	return err
}

func (r room) holds(size int) bool {
	return r.cap == "" || size+slack <= r.total && size <= max(r.largest, measureEvery)
}

func (r room) refusal() error { return fmt.Errorf("%w under %s", ErrNoRoom, r.cap) }

// Size writes a number of bytes in the largest unit that divides it.
func Size(bytes int64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB", "TiB"}
	for ; bytes != 0 && bytes%1024 == 0 && len(units) > 1; units = units[1:] {
		bytes /= 1024
	}
	return fmt.Sprintf("%d %s", bytes, units[0])
}
