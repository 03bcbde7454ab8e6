package target

import (
	"errors"
	"testing"
)

func TestProbeKeepsItsFault(t *testing.T) {
	const unmapped, first, second = 0x10, 0x1000, 0x2000
	mem := NewMemory(func([]byte, Addr) error { return errors.New("not in the core") })
	mem.Mapped = func(addr Addr) bool { return addr >= first }
	var inner error
	outer := mem.TrackReadFaults(func() {
		mem.Word(unmapped)
		inner = mem.Probe(func() { mem.Word(first) })
		mem.ProbeWord(first)
		mem.TrackReadFaults(func() { mem.Word(second) })
		mem.Word(first)
	})
	for want, err := range map[Addr]error{first: inner, second: outer} {
		if failure := new(ReadError); !errors.As(err, &failure) || failure.Addr != want {
			t.Errorf("the fault is %v, want %v", err, want)
		}
	}
	if err := mem.TrackReadFaults(func() { mem.Word(unmapped) }); err != nil {
		t.Errorf("an address that is not mapped counts as a fault: %v", err)
	}
}

func TestCachedValueKeepsItsFault(t *testing.T) {
	mem := NewMemory(func([]byte, Addr) error { return errors.New("not in the core") })
	mem.Mapped = func(addr Addr) bool { return addr != 0 }
	var cache Cache[Addr, Addr]
	for _, key := range []Addr{0x1000, 0x1000, 0, 0, 0x1000} {
		fault := mem.TrackReadFaults(func() { cache.Get(mem, key, func() Addr { return mem.Reader().Word(key) }) })
		if (fault != nil) != mem.Mapped(key) {
			t.Errorf("the value at %v has a fault %v", key, fault)
		}
	}
}
