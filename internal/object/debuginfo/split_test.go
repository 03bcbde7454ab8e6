package debuginfo

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// packaged builds the program with split DWARF, and returns it with its package's sections.
func packaged(t testing.TB, command string) (program string, pack sectionMap) {
	var objects, parts []string
	for _, source := range []string{"testdata/shapes.cc", "testdata/main.cc"} {
		object := build(t, command+" -gsplit-dwarf -c", source)
		objects, parts = append(objects, object), append(parts, object+".dwo")
	}
	program = build(t, command, append(objects, "testdata/spin.S")...)
	path := filepath.Join(t.TempDir(), "program.dwp")
	run(t, "", "llvm-dwp-14", append(parts, "-o", path)...)
	return program, debugSections(t, path)
}

func withPackage(sections, pack sectionMap) *Info {
	info := New(sections.prefix, nil)
	info.FindSplitWith(func(_, _ string, holds func(Sections) bool) { holds(pack.prefix) })
	return info
}

func TestPackageChangesNothing(t *testing.T) {
	for _, command := range []string{"g++ -O2 -gdwarf-4", "clang++-14 -O2 -gdwarf-4", "clang++-14 -O2 -gdwarf-5"} {
		program, pack := packaged(t, command)
		got := locateAll(withPackage(debugSections(t, program), pack), textAddresses(t, program))
		if diff := cmp.Diff(locateText(t, build(t, command)), got); diff != "" {
			t.Errorf("%s (-whole +split):\n%s", command, diff)
		}
	}
}

// damagedPackage returns a check that no answer is malformed when one section of a package is replaced.
func damagedPackage(t testing.TB) (pack sectionMap, survives func(name string, data []byte) bool) {
	program, pack := packaged(t, "clang++-14 -O2 -gdwarf-5")
	sections, addrs := debugSections(t, program), textAddresses(t, program)
	return pack, func(name string, data []byte) bool {
		damaged := maps.Clone(pack)
		damaged[name] = data
		return !slices.ContainsFunc(slices.Concat(locateAll(withPackage(sections, damaged), addrs)...), func(l Location) bool {
			return l.Line < 0 || (l.File == "") != (l.Line == 0)
		})
	}
}

func TestDamagedPackageIsSurvived(t *testing.T) {
	pack, survives := damagedPackage(t)
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range slices.Sorted(maps.Keys(pack)) {
			data := slices.Clone(pack[name])
			copy(data[rapid.IntRange(0, len(data)).Draw(t, "at"):], rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "bytes"))
			if !survives(name, data) {
				t.Fatalf("damaged %s gives a malformed answer", name)
			}
		}
	})
}

func FuzzPackage(f *testing.F) {
	pack, survives := damagedPackage(f)
	for name, data := range pack {
		f.Add(name, data)
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if !survives(name, data) {
			t.Fatal("an answer is malformed")
		}
	})
}
