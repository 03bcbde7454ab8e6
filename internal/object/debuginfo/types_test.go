package debuginfo

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const thing = "outer::inner::Thing"

func buildTypes(t testing.TB, command string) string {
	return build(t, command, "testdata/types.cc", "testdata/unity.cc")
}

func TestTypesAgreeWithTheCompiler(t *testing.T) {
	for _, command := range []string{"g++ -gdwarf-4", "g++ -gdwarf-5 -flto", "clang++-14 -gdwarf-4", "clang++-14 -gdwarf-5"} {
		t.Run(command, func(t *testing.T) {
			program := buildTypes(t, command)
			info := New(debugSections(t, program).prefix, nil)
			types := info.Types("testdata", "types.cc", "keyed.cc")
			for line := range strings.Lines(string(run(t, "", program))) {
				name := strings.Fields(line)[0]
				m, _ := types.Member(thing + "." + name)
				if name == "size" {
					m.Offset, _ = types.Size(thing)
				}
				if got := fmt.Sprintln(name, m.Offset, m.Bit); got != line {
					t.Errorf("got %q, want %q", got, line)
				}
			}
			for name, want := range map[string]uint64{thing + "::Flag": 1 << 10, thing + "::Slot1": 1, "outer::Colour::Blue": 200} {
				if got, ok := types.Constant(name); got != want || !ok {
					t.Errorf("%s is %d, %v; want %d", name, got, ok, want)
				}
			}
			if got, want := types.Enumerators("outer::Colour"), (map[string]uint64{"Red": 0, "Blue": 200}); !maps.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			for _, path := range []string{thing, thing + ".Flag", thing + ".right", thing + ".own.x", "Thing.own"} {
				if m, ok := types.Member(path); ok {
					t.Errorf("%s is found at %+v", path, m)
				}
			}
			if _, ok := types.Constant("outer::Blue"); ok {
				t.Error("a member of an enum class is found outside it")
			}
			if _, ok := info.Types("testdata", "keyed.cc").Size(thing); ok {
				t.Error("a unit of another file was read")
			}
			if _, ok := info.Types("elsewhere", "types.cc").Size(thing); ok {
				t.Error("a unit of another directory was read")
			}
		})
	}
}

// lookUpTypes asks for everything with .debug_info replaced, and returns a member.
func lookUpTypes(sections sectionMap, entries []byte) Member {
	sections = maps.Clone(sections)
	sections[".debug_info"] = entries
	types := New(sections.prefix, sections.prefix).Types("", "types.cc", "keyed.cc")
	types.Enumerators("outer::Colour")
	types.Member(thing + ".absent")
	m, _ := types.Member(thing + ".pair.right")
	return m
}

func TestDamagedTypesAreSurvived(t *testing.T) {
	sections := debugSections(t, buildTypes(t, "clang++-14 -gdwarf-4"))
	rapid.Check(t, func(t *rapid.T) {
		data := slices.Clone(sections[".debug_info"])
		for range rapid.IntRange(1, 20).Draw(t, "changes") {
			data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		if m := lookUpTypes(sections, data); m.Bit > 7 {
			t.Fatalf("got %+v", m)
		}
	})
}

func FuzzTypes(f *testing.F) {
	sections := debugSections(f, buildTypes(f, "clang++-14 -gdwarf-4"))
	f.Add(sections[".debug_info"])
	f.Fuzz(func(t *testing.T, data []byte) {
		if m := lookUpTypes(sections, data); m.Bit > 7 {
			t.Fatalf("got %+v", m)
		}
	})
}

func TestTypesThatDWZMovedAreFound(t *testing.T) {
	program, twin := buildTypes(t, "g++ -g"), buildTypes(t, "g++ -g")
	shared := filepath.Join(t.TempDir(), "shared")
	run(t, "", "dwz", "-m", shared, program, twin)
	sections := debugSections(t, program).prefix
	if _, ok := New(sections, nil).Types("", "types.cc").Size(thing); ok {
		t.Fatal("dwz moved no types")
	}
	types := New(sections, debugSections(t, shared).prefix).Types("", "types.cc", "keyed.cc")
	if m, ok := types.Member(thing + ".first"); !ok || m.Offset != 8 {
		t.Errorf("got %+v, %v; want the word after the vtable pointer", m, ok)
	}
}
