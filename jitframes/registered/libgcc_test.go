package registered

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	heapBase = 0x10_0000
	codeBase = 0x7000_0000
	codeSize = 32
)

// A heap is a process of one mapping, whose first word is the only root.
type heap struct {
	data  []byte
	reads int
}

func newHeap() *heap { return &heap{data: make([]byte, target.WordSize)} }

func (h *heap) Arch() *target.Arch                     { return target.AMD64 }
func (h *heap) Files(string, *target.Mapping) []string { return nil }
func (h *heap) Mappings() ([]target.Mapping, error)    { return nil, nil }

func (h *heap) ReadAt(into []byte, addr target.Addr) error {
	if addr-heapBase >= target.Addr(len(h.data)) {
		return errors.New("not mapped")
	}
	h.reads++
	clear(into)
	copy(into, h.data[addr-heapBase:])
	return nil
}

func (h *heap) words(words ...target.Addr) target.Addr {
	addr := heapBase + target.Addr(len(h.data))
	h.data, _ = binary.Append(h.data, binary.LittleEndian, words)
	return addr
}

func (h *heap) set(addr, value target.Addr) {
	binary.LittleEndian.PutUint64(h.data[addr-heapBase:], uint64(value))
}

func function(n int) target.Addr { return codeBase + target.Addr(n)*2*codeSize }

// record describes function n, in the form that flags name.
func (h *heap) record(n int, flags, next target.Addr) target.Addr {
	const cieBody, fdeHeader = 0x07_0c_10_78_01_00_01 | 8<<56, 20 | 20<<32
	source := h.words(12, cieBody, fdeHeader, function(n), codeSize, 0)
	if flags&flagFromArray != 0 {
		source = h.words(source, 0)
	}
	if flags&flagSorted != 0 {
		source = h.words(source)
	}
	return h.words(0, 0, 0, source, flags, next)
}

// tree puts nodes of a kind over links, and inner nodes over those.
func (h *heap) tree(links []target.Addr, kind target.Addr) target.Addr {
	var nodes []target.Addr
	for group := range slices.Chunk(links, int(nodeShapes[kind].maxEntries)) {
		nodes = append(nodes, h.words(0, target.Addr(len(group))|kind<<32))
		for _, link := range group {
			h.words(append(make([]target.Addr, 1+kind), link)...)
		}
	}
	if len(nodes) == 1 {
		return nodes[0]
	}
	return h.tree(nodes, 0)
}

func (h *heap) libgcc() *libgcc {
	l := newLibgcc(object.NewSpace(h))
	l.records.list = func() nextRecord { return l.listFrom([]target.Addr{heapBase}) }
	return l
}

func TestLibgccFindsJustWhatIsRegistered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const functions = 200
		h := newHeap()
		l := h.libgcc()
		// Each stop puts other code in records at the same addresses.
		for range 3 {
			h.data = h.data[:target.WordSize]
			registered := rapid.SliceOfNDistinct(rapid.IntRange(0, functions-1), 1, functions, rapid.ID).Draw(t, "functions")
			var records []target.Addr
			var root target.Addr
			for _, n := range registered {
				root = h.record(n, target.Addr(rapid.IntRange(0, flagSorted|flagFromArray).Draw(t, "flags")), root)
				records = append(records, root)
			}
			if rapid.Bool().Draw(t, "tree") {
				root = h.tree(records, 1)
			}
			h.set(heapBase, root)
			l.space.Mem.Invalidate()
			for n := range functions {
				entry, found := l.entry(function(n) + codeSize - 1)
				if found != slices.Contains(registered, n) || found && entry.Start != uint64(function(n)) {
					t.Fatalf("function %d: found is %v, at %#x", n, found, entry.Start)
				}
				if _, found := l.entry(function(n) + codeSize); found {
					t.Fatalf("the gap after function %d has a rule", n)
				}
			}
		}
	})
}

func TestNewestCodeCostsFewReads(t *testing.T) {
	h := newHeap()
	var head target.Addr
	for n := range 5000 {
		head = h.record(n, 0, head)
	}
	h.set(heapBase, head)
	if _, found := h.libgcc().entry(function(4999)); !found || h.reads > 4 {
		t.Errorf("found is %v after %d reads", found, h.reads)
	}
}

func TestListThatLoopsEnds(t *testing.T) {
	h := newHeap()
	first := h.record(0, 0, 0)
	head := h.record(1, 0, first)
	h.set(first+recordNext, head)
	h.set(heapBase, head)
	if got := h.libgcc().records.count(); got != 2 {
		t.Errorf("%d records, want 2", got)
	}
}

func FuzzLibgcc(f *testing.F) {
	h := newHeap()
	root := h.tree([]target.Addr{h.record(0, flagSorted, 0), h.record(1, flagFromArray, 0)}, 1)
	h.set(heapBase, root)
	f.Add(h.data)
	f.Fuzz(func(t *testing.T, data []byte) {
		pc := function(1)
		if entry, found := (&heap{data: data}).libgcc().entry(pc); found && (uint64(pc) < entry.Start || uint64(pc) >= entry.End) {
			t.Errorf("the entry for %v covers %#x to %#x", pc, entry.Start, entry.End)
		}
		for arch, find := range findRegisterCode {
			for _, found := range find(data) {
				machine.For(arch, nil).Addresses(data[found.from:found.to], heapBase)
			}
		}
	})
}
