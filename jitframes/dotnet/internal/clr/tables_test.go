package clr

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/assembly"
)

// base is where the tests' memory starts.
const base = 0x10000

func readerOf(data []byte) *target.Reader { return target.MemoryOf(data, base).Reader() }

func packNibbles(numbers ...uint64) (data []byte) {
	var list []byte
	for _, n := range numbers {
		for shift := max(bits.Len64(n)-1, 0) / 3 * 3; shift > 0; shift -= 3 {
			list = append(list, byte(n>>shift&7|8))
		}
		list = append(list, byte(n&7))
	}
	for pair := range slices.Chunk(append(list, make([]byte, len(list)%2)...), 2) {
		data = append(data, pair[0]|pair[1]<<4)
	}
	return data
}

func TestBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stepBits, ilBits := rapid.IntRange(1, 32).Draw(t, "step bits"), rapid.IntRange(1, 31).Draw(t, "IL bits")
		count := uint64(rapid.IntRange(1, 20).Draw(t, "count"))
		plain, packed := []uint64{count}, packNibbles(count, uint64(stepBits-1), uint64(ilBits-1))
		var want []Bound
		pc, used := addr(base), 0
		for range count {
			step, il := rapid.Uint64Max(1<<stepBits-1).Draw(t, "step"), rapid.Uint64Max(1<<ilBits-1).Draw(t, "IL")
			isCall := rapid.Uint64Max(1).Draw(t, "is a call")
			if pc += addr(step); isCall == 0 {
				want = append(want, Bound{pc, int(il) - 3})
			}
			plain = append(plain, step, il, 2|isCall<<4)
			for _, field := range [][2]uint64{{2 | isCall, 2}, {step, uint64(stepBits)}, {il, uint64(ilBits)}} {
				for bit := range field[1] {
					if used%8 == 0 {
						packed = append(packed, 0)
					}
					packed[len(packed)-1] |= byte(field[0] >> bit & 1 << (used % 8))
					used++
				}
			}
		}
		for isPacked, list := range map[bool][]byte{false: packNibbles(plain...), true: packed} {
			r := readerOf(append(packNibbles(uint64(len(list)), 0), list...))
			if got, err := parseBounds(readBounds(r, base), isPacked, base); !slices.Equal(got, want) || err != nil || r.Err() != nil {
				t.Fatalf("packed %v: %v, want %v: %v, %v", isPacked, got, want, err, r.Err())
			}
			if got, err := parseBounds(list[:len(list)-1], isPacked, base); err == nil && len(list) > 1 {
				t.Fatalf("packed %v: a list that is cut short gives %v", isPacked, got)
			}
		}
	})
}

// codeHeap is a heap's record, and then its cells. Its code starts at heapCode.
func codeHeap(cells []uint32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, [6]uint64{4: heapCode, 5: base + 48})
	data, _ = binary.Append(data, binary.LittleEndian, cells)
	return data
}

const heapCode = 0x7000_0000

func TestNibbleMap(t *testing.T) {
	p := &Process{Layout: NewLayout(Version{Major: 10}, nil)}
	rapid.Check(t, func(t *rapid.T) {
		isOutright, sizes := rapid.Bool().Draw(t, "outright"), rapid.SliceOfN(rapid.IntRange(8, 400), 1, 8).Draw(t, "sizes")
		cells, starts := make([]uint32, 64), []int{8}
		for _, size := range sizes {
			start := starts[len(starts)-1]
			end := start + 4*size
			cells[start/256] |= uint32(start%32/4+1) << (28 - start%256/32*4)
			for cell := start/256 + 1; isOutright && (cell+1)*256 <= end; cell++ {
				cells[cell] = uint32(start&^15 + start&15/4 + 9)
			}
			starts = append(starts, end)
		}
		r := readerOf(codeHeap(cells))
		for i := range sizes {
			for pc := starts[i]; pc < starts[i+1]; pc += 3 {
				if got := p.startInHeap(r, base, addr(heapCode+pc)); got != addr(heapCode+starts[i]) {
					t.Fatalf("%#x is in the piece at %v, want %#x: %v", pc, got, starts[i], r.Err())
				}
			}
		}
		if got := p.startInHeap(r, base, heapCode+4); r.Err() == nil {
			t.Fatalf("a piece starts at %v, before the first", got)
		}
	})
}

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]string{
		"\x00@(#)Version 8.0.1525.16413 @Commit: 50c4": "8.0.15",
		"@(#)Version 10.0.25.52411":                    "10.0.0",
		"@(#)Version N/A @Commit":                      "",
		"8.0.1525":                                     "",
	} {
		if got := parseVersion([]byte(text)).String(); got != want {
			t.Errorf("%q is version %q, want %q", text, got, want)
		}
	}
}

const someContract = `junk{"version":0,"baseline":"empty","types":{"Thread":{"OSId":300,"GCHandle":[308,"GCHandle"]}}}` + "\x00junk"

func TestContractComesFirst(t *testing.T) {
	l := NewLayout(Version{Major: 9}, []byte(someContract))
	if !l.thread.id.Is(300) || !l.thread.object.Is(308) || l.thread.id.Origin() != fromContract || !l.thread.link.Is(112) {
		t.Errorf("the layout is %q", l.Describe())
	}
	for _, version := range []Version{{}, {Major: 7}, {Major: 10, Minor: 1}, {Major: 11}} {
		if l := NewLayout(version, []byte(someContract)); l.Known || l.thread.id.Known() || l.codeMap.Known() {
			t.Errorf("version %v has a layout: %q", version, l.Describe())
		}
	}
}

func FuzzCodeTables(f *testing.F) {
	f.Add(append(packNibbles(3, 0), packNibbles(1, 4, 5, 2)...), uint16(0))
	f.Add(codeHeap([]uint32{0x1000_0000, 9}), uint16(300))
	f.Add([]byte(someContract), uint16(0))
	p := &Process{Layout: NewLayout(Version{Major: 8}, nil)}
	f.Fuzz(func(t *testing.T, data []byte, offset uint16) {
		parseVersion(data)
		parseContract(data).offset("Thread", "GCHandle")
		for _, isPacked := range []bool{false, true} {
			if bounds, _ := parseBounds(data, isPacked, 0); len(bounds) > 2*len(data) {
				t.Errorf("%d bytes give %d bounds", len(data), len(bounds))
			}
		}
		r := readerOf(data)
		readBounds(r, p.skipExtras(r, base))
		p.startInHeap(readerOf(data), base, heapCode+addr(offset))
		all := assembly.SpanOf(base, uint32(len(data)))
		im := &compiledImage{functions: functions{base, base, uint32(len(data) / functionSize)}, handlers: all, debugInfo: all}
		im.bodyOf(readerOf(data), base+addr(offset))
		im.debugInfoOf(readerOf(data), base+addr(offset))
		var code Code
		if pc := base + addr(offset); im.find(readerOf(data), &code, pc) && !code.Contains(pc) {
			t.Errorf("%v is not in the function at %v", pc, code.Span)
		}
		_ = im.readHeader(target.MemoryOf(data, base), base)
	})
}
