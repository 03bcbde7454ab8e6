package registered

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

func (h *heap) text(text string) target.Addr {
	addr := h.words()
	h.data = append(append(h.data, text...), 0)
	return addr
}

// registry names function n "fn" at line n, in as many levels as levels[n] says.
func (h *heap) registry(levels []int) Registry {
	addr := h.words(append([]target.Addr{registryVersion, 0, 0}, make([]target.Addr, registryLevels)...)...)
	var links [registryLevels]target.Addr
	for level := range links {
		links[level] = addr + registryRanges + target.Addr(level)*target.WordSize
	}
	for n, count := range levels {
		at := h.words(function(n), function(n)+codeSize, h.text(fmt.Sprint("f", n)), h.text("a.toy"), target.Addr(n))
		for level := range count {
			h.set(links[level], at)
			links[level] = h.words(0)
		}
	}
	return Registry(addr)
}

func TestRegistryNamesJustItsRanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, levels := newHeap(), rapid.SliceOf(rapid.IntRange(1, registryLevels)).Draw(t, "levels")
		registry, mem := h.registry(levels), target.NewMemory(h.ReadAt)
		for n := range len(levels) + 1 {
			for offset, inside := range map[int64]bool{-1: false, 0: true, codeSize - 1: true, codeSize: false} {
				call, ok := registry.Name(mem, function(n).Add(offset))
				if ok != (inside && n < len(levels)) || ok && (call.Function != fmt.Sprint("f", n) || call.File != "a.toy" || call.Line != n) {
					t.Fatalf("function %d%+d: got %+v, %v", n, offset, call, ok)
				}
			}
		}
	})
}

func TestRegistryWithCircularDescriptors(t *testing.T) {
	h := newHeap()
	registry := h.registry(nil)
	at := h.words(0, h.text("a.toml"), h.text("format = 1"), 6)
	h.set(at+textNext, at)
	h.set(target.Addr(registry)+registryDescriptors, at)
	texts, err := registry.Descriptors(target.NewMemory(h.ReadAt))
	if len(texts) != 1 || texts[0].Name != "a.toml" || string(texts[0].Data) != "format" || err == nil {
		t.Errorf("got %q, %v; want the one text and an error", texts, err)
	}
}

func FuzzRegistry(f *testing.F) {
	seed := newHeap()
	registry := seed.registry([]int{1, 3, 2})
	f.Add(seed.data)
	f.Fuzz(func(t *testing.T, data []byte) {
		mem := target.NewMemory((&heap{data: data}).ReadAt)
		if call, ok := registry.Name(mem, function(2)); ok && call.Line < 0 {
			t.Errorf("got line %d", call.Line)
		}
		if texts, _ := registry.Descriptors(mem); len(texts) > maxTexts {
			t.Errorf("got %d descriptors", len(texts))
		}
	})
}
