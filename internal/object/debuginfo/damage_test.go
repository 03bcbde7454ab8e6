package debuginfo

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
)

// A specimen is a real program's debug information, to be damaged.
type specimen struct {
	sections sectionMap
	names    []string
	addrs    []uint64
}

func specimens(t testing.TB) (all []specimen) {
	for _, command := range []string{"g++ -O2 -gdwarf-4", "g++ -O2 -gdwarf-5 -flto", "clang++-14 -O2 -gdwarf-5"} {
		program := build(t, command)
		sections := debugSections(t, program)
		all = append(all, specimen{sections, slices.Sorted(maps.Keys(sections)), textAddresses(t, program)})
	}
	return all
}

// problemWith looks up every address with one section replaced, and returns the
// first answer that is malformed.
func (s specimen) problemWith(name string, data []byte) (Location, bool) {
	sections := maps.Clone(s.sections)
	sections[name] = data
	// As its own supplement, the file has more ways to refer in a circle.
	for _, l := range slices.Concat(locateAll(New(sections.prefix, sections.prefix), s.addrs)...) {
		if l.Line < 0 || (l.File == "") != (l.Line == 0) {
			return l, true
		}
	}
	return Location{}, false
}

func TestDamageIsSurvived(t *testing.T) {
	all := specimens(t)
	rapid.Check(t, func(t *rapid.T) {
		s := all[rapid.IntRange(0, len(all)-1).Draw(t, "specimen")]
		for _, name := range s.names {
			data := slices.Clone(s.sections[name])
			for range rapid.IntRange(0, 6).Draw(t, "changes") {
				copy(data[rapid.IntRange(0, len(data)).Draw(t, "at"):], rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "bytes"))
			}
			if rapid.Bool().Draw(t, "cut") {
				data = data[:rapid.IntRange(0, len(data)).Draw(t, "size")]
			}
			if l, ok := s.problemWith(name, data); ok {
				t.Fatalf("damaged %s gives %+v", name, l)
			}
		}
	})
}

func FuzzLocate(f *testing.F) {
	all := specimens(f)
	for i, s := range all {
		for _, name := range s.names {
			f.Add(uint(i), name, s.sections[name])
		}
	}
	f.Fuzz(func(t *testing.T, i uint, name string, data []byte) {
		if l, ok := all[i%uint(len(all))].problemWith(name, data); ok {
			t.Fatalf("got %+v", l)
		}
	})
}

func TestOneListIsNotReadWithoutEnd(t *testing.T) {
	f := newFile(sectionMap{".debug_ranges": make([]byte, 100)}.prefix, new(limits.Budget))
	reads := 0
	for range 1000 {
		f.readList(".debug_ranges", 0, func(c *decode.Cursor) { c.Bytes(100); reads++ })
	}
	if reads != maxRereads {
		t.Errorf("read %d times, want %d", reads, maxRereads)
	}
}
