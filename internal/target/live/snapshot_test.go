package live

import (
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// sampleOf gives each register its number, and fills so much of the stack's room.
func sampleOf(filled uint64) []byte {
	words := []uint64{unix.PERF_RECORD_SAMPLE, unix.PERF_SAMPLE_REGS_ABI_64}
	for _, number := range slices.Sorted(maps.Keys(sampledRegisters)) {
		words = append(words, uint64(number))
	}
	sample, _ := binary.Append(nil, binary.LittleEndian, append(words, sampledStack))
	return binary.LittleEndian.AppendUint64(append(sample, make([]byte, sampledStack)...), filled)
}

func TestSnapshotsAreParsed(t *testing.T) {
	sample := sampleOf(800)
	regs, stack, ok := parseSnapshot(sample)
	if !ok || len(stack) != 800 {
		t.Fatalf("got %v, and %d bytes of stack", ok, len(stack))
	}
	for number, reg := range sampledRegisters {
		if got, _ := regs.Get(reg); got != target.Addr(number) {
			t.Errorf("register %d is %v", number, got)
		}
	}
	for size := range sample {
		if _, _, ok := parseSnapshot(sample[:size]); ok {
			t.Fatalf("%d bytes pass for a sample", size)
		}
	}
	if _, _, ok := parseSnapshot(sampleOf(0)); ok {
		t.Error("a sample without a stack passes")
	}
}
