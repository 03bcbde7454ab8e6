package limits

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"reflect"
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
	cap            string // as the user knows it; empty if there is none
	total, largest int    // in all, and in one piece
	held           int    // by Go already
}

func measure() room {
	addresses, addressesCapped := freeAddresses()
	data, dataCapped := freeUnder(unix.RLIMIT_DATA, statmData)
	if !addressesCapped && !dataCapped && ownGroupCap() == math.MaxInt {
		return room{total: math.MaxInt}
	}
	mapped, idle := goMemory()
	r := room{total: math.MaxInt, largest: math.MaxInt, held: mapped - idle}
	tighten := func(cap string, free, inOne int) {
		if free+idle < r.total {
			r.cap, r.total = cap, free+idle
		}
		r.largest = min(r.largest, max(inOne, idle/inOnePiece))
	}
	if addressesCapped {
		arenas, rest := max(addresses-runtimeOwn, 0)/arenaSize*arenaSize, restOfArena()
		tighten(addressCap, arenas+rest, max(arenas, rest))
	}
	if dataCapped {
		tighten("ulimit -d", data-runtimeOwn, data-runtimeOwn)
	}
	if limit := ownGroupCap(); limit != math.MaxInt {
		tighten("the control group's limit", limit-mapped-runtimeOwn, math.MaxInt)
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

func freeAddresses() (int, bool) { return freeUnder(unix.RLIMIT_AS, statmSize) }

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

// onHeap makes an allocation escape, so that its address shows where the heap is.
var onHeap *[64]byte

// restOfArena returns the address space that Go has reserved after its heap and not yet used.
func restOfArena() int {
	onHeap = new([64]byte)
	at := uint64(reflect.ValueOf(onHeap).Pointer())
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var start, end uint64
		var permissions string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &permissions); err != nil || at < start {
			break
		}
		if at < end && permissions == "---p" {
			return int(min(end-start, arenaSize))
		}
		at = max(at, end)
	}
	return 0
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
