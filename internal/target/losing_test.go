package target

import (
	"errors"
	"testing"
)

func TestLosing(t *testing.T) {
	const unmapped, first, second = 0x10, 0x1000, 0x2000
	mem := NewMemory(func([]byte, Addr) error { return errors.New("not in the core") })
	mem.Mapped = func(addr Addr) bool { return addr >= first }
	var inner error
	outer := mem.Losing(func() {
		mem.Word(unmapped)
		inner = mem.Losing(func() { mem.Word(first) })
		mem.Word(second)
		mem.Word(first)
	})
	for want, err := range map[Addr]error{first: inner, second: outer} {
		if failure := new(ReadError); !errors.As(err, &failure) || failure.Addr != want {
			t.Errorf("lost %v, want %v", err, want)
		}
	}
	if err := mem.Losing(func() { mem.Word(unmapped) }); err != nil {
		t.Errorf("an address that is not mapped counts as lost: %v", err)
	}
}

func TestCachedValueKeepsItsLoss(t *testing.T) {
	mem := NewMemory(func([]byte, Addr) error { return errors.New("not in the core") })
	mem.Mapped = func(addr Addr) bool { return addr != 0 }
	var cache Cache[Addr, Addr]
	for _, key := range []Addr{0x1000, 0x1000, 0, 0, 0x1000} {
		lost := mem.Losing(func() { cache.Get(mem, key, func() Addr { return mem.Reader().Word(key) }) })
		if (lost != nil) != mem.Mapped(key) {
			t.Errorf("the value at %v has lost %v", key, lost)
		}
	}
}
