package dwarfcfi

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// finds checks that the entry for pc starts at start.
func finds(t failer, table *Table, pc, start uint64) {
	t.Helper()
	if entry, err := table.Find(pc); err != nil || entry.Start != start {
		t.Fatalf("Find(%#x) = entry at %#x, %v; want %#x", pc, entry.Start, err, start)
	}
}

func findsNothing(t failer, table *Table, pc uint64) {
	t.Helper()
	if entry, err := table.Find(pc); err != ErrNoEntry {
		t.Fatalf("Find(%#x) = entry at %#x, %v; want no entry", pc, entry.Start, err)
	}
}

func TestFindEqualsLinearSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var ranges [][2]uint64
		end := uint64(codeStart)
		for _, size := range rapid.SliceOfN(rapid.Uint64Range(0, 3), 0, 20).Draw(t, "sizes") {
			start := end + rapid.Uint64Range(0, 2).Draw(t, "gap")
			end = start + size
			ranges = append(ranges, [2]uint64{start, end})
		}
		b := builder{dwarf64: rapid.Bool().Draw(t, "dwarf64")}
		common := b.cie(plainCIE)
		var locations []location
		for _, r := range rapid.Permutation(ranges).Draw(t, "order") {
			locations = append(locations, b.function(common, r[0], r[1], ""))
		}
		slices.SortFunc(locations, func(a, b location) int { return cmp.Compare(a.start, b.start) })

		for _, table := range []*Table{NewTable(b.section()), NewTable(b.section(locations...))} {
			for pc := uint64(codeStart - 1); pc <= end; pc++ {
				if i := slices.IndexFunc(ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] }); i >= 0 {
					finds(t, table, pc, ranges[i][0])
				} else {
					findsNothing(t, table, pc)
				}
			}
		}
	})
}

func TestZeroLengthEndsOnlyEHFrame(t *testing.T) {
	for format, want := range map[Format]int{EHFrame: 1, DebugFrame: 2} {
		b := builder{format: format}
		common := b.cie(plainCIE)
		b.function(common, 0x1000, 0x1010, "")
		b.data = append(b.data, le32(0)...)
		b.function(common, 0x2000, 0x2010, "")
		equal(t, len(collect(t, NewTable(b.section()).Entries())), want)
	}
}

func TestDiscardedFunctions(t *testing.T) {
	b := builder{format: DebugFrame}
	common := b.cie(plainCIE)
	b.function(common, 0, 0x5000, "")
	b.function(common, math.MaxUint64, 0x10, "")
	b.function(common, 0x1000, 0x1010, "")
	table := NewTable(b.section())
	finds(t, table, 0x1000, 0x1000)
	findsNothing(t, table, 0x800)

	b = builder{format: DebugFrame}
	b.function(b.cie(plainCIE), 0, 0x1000, "")
	b.function(0, 0x1000, 0x1010, "")
	finds(t, NewTable(b.section()), 0x800, 0)
}

func TestDamageSparesOtherEntries(t *testing.T) {
	for want, damage := range map[string]func(*builder){
		"not a CIE":         func(b *builder) { b.function(b.function(0, 0, 0, "").offset, 0x2000, 0x2010, "") },
		"ends too soon":     func(b *builder) { b.fde(0, "\x00") },
		"the address space": func(b *builder) { b.function(0, 0x2000, 0x10, "") },
	} {
		var b builder
		b.cie(plainCIE)
		damage(&b)
		b.function(0, 0x3000, 0x3010, "")
		table := NewTable(b.section())
		finds(t, table, 0x3000, 0x3000)
		_, err := table.Find(0x2000)
		failsWith(t, err, want)
	}
}

func TestSearchTable(t *testing.T) {
	var b builder
	first := b.function(b.cie(plainCIE), 0x1000, 0x1010, "")
	second := b.function(0, 0x2000, 0x2010, "")
	b.data = append(b.data, "no terminator"...)

	t.Run("spares reading the section", func(t *testing.T) {
		findsNothing(t, NewTable(b.section(first, second)), 0x1800)
		_, err := NewTable(b.section()).Find(0x1800)
		failsWith(t, err, "ends too soon")
	})
	t.Run("is not needed whole", func(t *testing.T) {
		s := b.section(first, second)
		for ; len(s.Index) > 0; s.Index = s.Index[:len(s.Index)-1] {
			finds(t, NewTable(s), 0x2000, 0x2000)
		}
	})
	t.Run("may be omitted", func(t *testing.T) {
		s := b.section(first)
		s.Index[2], s.Index[3] = 0xff, 0xff
		finds(t, NewTable(s), 0x2000, 0x2000)
	})
	t.Run("is not believed", func(t *testing.T) {
		for want, offset := range map[string]uint64{"search table says 0x2000": first.offset, "not an FDE": 0, "ends too soon": 1 << 20} {
			_, err := NewTable(b.section(location{0x2000, offset})).Find(0x2000)
			failsWith(t, err, want)
		}
	})
	t.Run("locates the section", func(t *testing.T) {
		addr, err := FrameSectionAddr(b.section(first).Index, indexAddr)
		succeeds(t, err)
		equal(t, addr, sectionAddr)
		_, err = FrameSectionAddr([]byte("\x02\x1b\x03\x3b"+le32(0)), indexAddr)
		failsWith(t, err, "unsupported version 2")
	})
}

func TestConcurrentFind(t *testing.T) {
	table := NewTable(oneFunction(plainCIE, ""))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if entry, err := table.Find(codeStart); err != nil || entry.End != codeEnd {
				t.Errorf("entry ends at %#x, %v", entry.End, err)
			}
		})
	}
	group.Wait()
}
