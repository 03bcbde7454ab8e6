package limits

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// arenaSize is the step in which Go takes address space for its heap.
	arenaSize = 64 << 20
	// runtimeOwn is address space for what Go maps beside its heap.
	runtimeOwn = 16 << 20
	// Free memory within the heap is in pieces, so only this share of it is counted on to be in one.
	inOnePiece = 4

	addressCap = "ulimit -v"
)

// A room is what the tightest cap on memory leaves to Go's heap.
type room struct {
	cap   string // as the user knows it; empty if there is none
	fresh int    // how much more Go can map
	idle  int    // how much it has mapped and does not use
}

func (r room) holds(size int) bool {
	return r.cap == "" || size+slack <= r.fresh+r.idle && size <= max(r.fresh, r.idle/inOnePiece, measureEvery)
}

// wholeArenas returns how much of the free address space Go can take for its heap.
func wholeArenas(free int) int { return max(free-runtimeOwn, 0) / arenaSize * arenaSize }

// measure finds the room, and paces the collector by it. usage must be locked.
func measure() room {
	usage.unmeasured = 0
	addresses, addressesCapped := freeUnder(unix.RLIMIT_AS, statmSize)
	data, dataCapped := freeUnder(unix.RLIMIT_DATA, statmData)
	r := room{fresh: math.MaxInt}
	if !addressesCapped && !dataCapped && ownGroupCap() == math.MaxInt {
		return r
	}
	mapped, idle := goMemory()
	r.idle = idle
	tighten := func(capped bool, cap string, fresh int) {
		if capped && fresh < r.fresh {
			r.cap, r.fresh = cap, fresh
		}
	}
	// Once Go has taken the last arena, only an earlier measurement tells how far that reaches.
	if arenas := wholeArenas(addresses); arenas > 0 {
		usage.addressCeiling = mapped + arenas
	}
	tighten(addressesCapped, addressCap, max(usage.addressCeiling-mapped, 0))
	tighten(dataCapped, "ulimit -d", data-runtimeOwn)
	tighten(ownGroupCap() != math.MaxInt, "the control group's limit", ownGroupCap()-mapped-runtimeOwn)
	if usage.pacing {
		debug.SetMemoryLimit(int64(max(mapped+r.fresh-slack, slack)))
	}
	return r
}

// goMemory returns how much the Go runtime has mapped, and how much of that is free.
func goMemory() (mapped, idle int) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64()), int(samples[1].Value.Uint64() + samples[2].Value.Uint64())
}

// The columns of /proc/self/statm that resource limits apply to.
const (
	statmSize = 0
	statmData = 5
)

func freeUnder(resource, column int) (free int, capped bool) {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil || limit.Cur > math.MaxInt/2 {
		return 0, false
	}
	text, _ := os.ReadFile("/proc/self/statm")
	columns := strings.Fields(string(text))
	if len(columns) <= column {
		return 0, false
	}
	pages, _ := strconv.Atoi(columns[column])
	return int(limit.Cur) - pages*os.Getpagesize(), true
}

var ownGroupCap = sync.OnceValue(func() int { return groupCap(os.DirFS("/")) })

// groupCap returns the least limit on memory of this process's control group and those
// above it, or math.MaxInt. In a container the groups in between are not visible.
func groupCap(root fs.FS) int {
	least := math.MaxInt
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		mount, file := "sys/fs/cgroup", "memory.max"
		group, found := strings.CutPrefix(strings.TrimSpace(line), "0::")
		if !found { // the first version of control groups
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
			_, group, found = strings.Cut(strings.TrimSpace(line), ":memory:")
		}
		for ; found; group, found = path.Dir(group), group != path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if limit, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && limit < math.MaxInt/2 {
				least = min(least, limit)
			}
		}
	}
	return least
}
