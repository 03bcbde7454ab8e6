package heap

import (
	"fmt"
	"math/big"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/value"
)

type pair struct{ key, value, hash addr }

// keys makes a keys object, with an index that is filled as dictobject.c describes. A pair without a key has been deleted.
func (p *image) keys(pairs []pair) addr {
	const empty, deleted = -1, -2
	l, slots := &p.l.Containers, max(8, 2<<bits.Len(uint(len(pairs))))
	index := slices.Repeat([]int16{empty}, slots)
	var entries []addr
	for number, e := range pairs {
		at := e.hash % addr(slots)
		for perturb := e.hash; index[at] != empty; at = (5*at + perturb + 1) % addr(slots) {
			perturb >>= 5
		}
		if index[at] = int16(number); e.key == 0 {
			index[at] = deleted
		}
		entries = append(entries, e.hash, e.key, e.value)
	}
	width, start := 1+min(slots/256, 1), offset(l.Keys.Index)
	keys := p.place(make([]byte, start+slots*width+8*len(entries)))
	for i, number := range index {
		if width == 1 {
			p.put(keys, start+i, int8(number))
		} else {
			p.put(keys, start+2*i, number)
		}
	}
	if l.Keys.Slots.Known() {
		p.put(keys, offset(l.Keys.Slots), addr(slots))
	} else {
		p.put(keys, offset(l.Variables.KeysBits), []uint8{uint8(bits.Len(uint(slots)) - 1), uint8(bits.Len(uint(slots*width)) - 1)})
	}
	p.put(keys, offset(l.Keys.Count), addr(len(pairs)))
	p.put(keys, start+slots*width, entries)
	return keys
}

// dict also links the pairs of order, as an OrderedDict does.
func (p *image) dict(pairs, order []pair) addr {
	dict := p.object("dict", 56, len(order))
	p.put(p.typeNamed("dict"), 168, uint64(dictSubclass))
	p.put(dict, 32, p.keys(pairs))
	var next addr
	for _, e := range slices.Backward(order) {
		node := p.place(make([]byte, 32))
		p.put(node, 0, []addr{e.key, e.hash, next})
		next = node
	}
	p.put(dict, 48, next)
	return dict
}

func checkItems(t *rapid.T, r Reader, all items, want []pair) {
	var got []pair
	for key, value := range all {
		got = append(got, pair{key: key, value: value})
	}
	if r.Err() != nil || !slices.EqualFunc(got, want, func(a, b pair) bool { return a.key == b.key && a.value == b.value }) {
		t.Fatalf("got %v and %v, want %v", got, r.Err(), want)
	}
}

func TestDictsKeepTheirOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newImage(t, rapid.SampledFrom(tabled).Draw(t, "branch"))
		var pairs, live []pair
		for i := range addr(rapid.IntRange(0, 200).Draw(t, "count")) {
			e := pair{hash: addr(rapid.Uint64().Draw(t, "hash"))}
			if rapid.Bool().Draw(t, "is live") {
				e.key, e.value = 16*(i+1), 0x8000+16*i
				live = append(live, e)
			}
			pairs = append(pairs, e)
		}
		order := rapid.Permutation(live).Draw(t, "order")
		dict, r := p.dict(pairs, order), p.heap().Reader()
		checkItems(t, r, r.dictItems(dict), live)
		checkItems(t, r, r.orderedItems(dict), order)
	})
}

func TestDequesCrossBlocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newImage(t, rapid.SampledFrom(tabled).Draw(t, "branch"))
		start, length := rapid.IntRange(0, 63).Draw(t, "start"), rapid.IntRange(0, 300).Draw(t, "length")
		deque, block := p.object("collections.deque", 56, length), p.place(make([]byte, 66*8))
		p.put(deque, 24, []addr{block, 0, addr(start)})
		var want []pair
		for i := start; i < start+length; i++ {
			if i%64 == 0 && i > 0 {
				next := p.place(make([]byte, 66*8))
				p.put(block, 65*8, next)
				block = next
			}
			want = append(want, pair{value: addr(16 * (i + 1))})
			p.put(block, 8+i%64*8, addr(16*(i+1)))
		}
		r := p.heap().Reader()
		checkItems(t, r, r.dequeItems(deque), want)
	})
}

// sampleDict returns {"n": -5, "t": (b"x", the dict)}.
func (p *image) sampleDict() addr {
	p.put(p.typeNamed("bytes"), 168, uint64(bytesSubclass))
	tuple := p.tuple(p.bytes([]byte("x")), 0)
	pairs := []pair{{p.name("n"), p.integer(big.NewInt(-5)), 1}, {p.name("t"), tuple, 2}}
	dict := p.dict(pairs, pairs)
	p.put(tuple, 32, dict)
	return dict
}

func printed(h *Heap, at addr) string {
	return value.Printer{Mem: h.Space.Mem, Elements: 4, Chars: 20, Depth: 3}.Print(h.object(at))
}

func TestOpenedValuesHideTheirText(t *testing.T) {
	for values, want := range map[bool]string{
		true:  `dict(2) {["n"] = -5, ["t"] = tuple(2) {b"x", <circular dict>}}`,
		false: `dict(2) {[<string of length 1>] = -5, [<string of length 1>] = tuple(2) {<bytes of length 1>, <circular dict>}}`,
	} {
		p := newImage(t, "3.12")
		dict, h := p.sampleDict(), p.heap()
		if h.Space.Values = values; printed(h, dict) != want {
			t.Errorf("got %s, want %s", printed(h, dict), want)
		}
	}
}

func TestMiscountedDictSaysSo(t *testing.T) {
	for length, want := range map[addr]string{
		1: `dict(1) {["n"] = -5, <unavailable>...}`,
		3: `dict(3) {["n"] = -5, ["t"] = tuple(2) {b"x", <circular dict>}, <unavailable>...}`,
	} {
		p := newImage(t, "3.11")
		dict := p.sampleDict()
		if p.put(dict, 16, length); printed(p.heap(), dict) != want {
			t.Errorf("got %s, want %s", printed(p.heap(), dict), want)
		}
	}
}

func checkDamagedDict(t fataler, branch string, at int, damage []byte) {
	const longest = 1 << 17
	p := newImage(t, branch)
	dict := p.sampleDict()
	copy(p.data[at%len(p.data):], damage)
	h := p.heap()
	if text := printed(h, dict); text == "" || len(text) > longest {
		t.Fatalf("got %q", text)
	}
	for key, held := range h.Reader().orderedItems(dict) {
		if text := fmt.Sprint(h.object(key), h.object(held)); len(text) > longest {
			t.Fatalf("got %q", text)
		}
	}
}

func TestDamagedDictsStayShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkDamagedDict(t, rapid.SampledFrom(tabled).Draw(t, "branch"), rapid.IntRange(0, 4095).Draw(t, "at"), rapid.SliceOf(rapid.Byte()).Draw(t, "damage"))
	})
}

func FuzzPythonDict(f *testing.F) {
	for branch := range uint8(len(tabled)) {
		f.Add(branch, uint16(400), []byte{0xff, 0xff, 0xff, 0x7f})
	}
	f.Fuzz(func(t *testing.T, branch uint8, at uint16, damage []byte) {
		checkDamagedDict(t, tabled[int(branch)%len(tabled)], int(at), damage)
	})
}
