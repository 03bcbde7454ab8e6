package debuginfo

import (
	"debug/elf"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func source(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func locateAll(info *Info, addrs []uint64) (answers [][]Location) {
	for _, addr := range addrs {
		answers = append(answers, info.Locate(addr))
	}
	return answers
}

func locateText(t *testing.T, program string) [][]Location {
	return locateAll(New(debugSections(t, program).prefix, nil), textAddresses(t, program))
}

func wantAmong(t *testing.T, answers [][]Location, want ...Location) {
	t.Helper()
	if !slices.ContainsFunc(answers, func(got []Location) bool { return slices.Equal(got, want) }) {
		t.Errorf("no address gives %v; they give %v", want, slices.CompactFunc(answers, slices.Equal))
	}
}

// inlinedInMain is the chain that testdata/main.cc marks. gcc gives no linkage
// name to a function of an anonymous namespace.
func inlinedInMain(t *testing.T) []Location {
	return []Location{
		{"area", "_ZNK6shapes6Square4areaEv", source(t, "shapes.h"), 9},
		{"app::(anonymous namespace)::Counter::bump", "", source(t, "main.cc"), 11},
		{"main", "", source(t, "main.cc"), 20},
	}
}

func TestInlinedCalls(t *testing.T) {
	for _, flags := range []string{"-gdwarf-2", "-gdwarf-5", "-gdwarf-4 -flto", "-gdwarf-5 -flto"} {
		t.Run(flags, func(t *testing.T) {
			wantAmong(t, locateText(t, build(t, "g++ -O2 "+flags)), inlinedInMain(t)...)
		})
	}
}

func TestMixedCompilers(t *testing.T) {
	unlisted := build(t, "clang++-14 -O2 -g -c", "testdata/shapes.cc")
	answers := locateText(t, build(t, "g++ -O2 -g", unlisted, "testdata/main.cc", "testdata/spin.S"))
	wantAmong(t, answers, inlinedInMain(t)...)
	wantAmong(t, answers, Location{"complain", "_Z8complainv", source(t, "shapes.cc"), 11})
}

func TestDiscardedCodeNeverMatches(t *testing.T) {
	const firstDiscardedLine = 14
	for _, command := range []string{
		"g++ -gdwarf-4", "g++ -gdwarf-5", "g++ -gdwarf-4 -fuse-ld=gold", "g++ -gdwarf-5 -fuse-ld=gold",
		"clang++-14 -gdwarf-4", "clang++-14 -gdwarf-5",
	} {
		t.Run(command, func(t *testing.T) {
			program := build(t, command+" -O2 -fPIE -pie")
			info := New(debugSections(t, program).prefix, nil)
			for addr := range uint64(0x5000) {
				for _, l := range info.Locate(addr) {
					if l.Name == "discarded" || l.File == source(t, "shapes.cc") && l.Line >= firstDiscardedLine {
						t.Fatalf("%#x is taken for %v", addr, l)
					}
				}
			}
			wantAmong(t, locateText(t, program), Location{"complain", "_Z8complainv", source(t, "shapes.cc"), 11})
		})
	}
}

func TestSkeletonsGiveLines(t *testing.T) {
	for _, version := range []string{"-gdwarf-4", "-gdwarf-5"} {
		answers := locateText(t, build(t, "g++ -O2 -gsplit-dwarf "+version))
		wantAmong(t, answers, Location{File: source(t, "shapes.cc"), Line: 11})
	}
}

func TestSupplementChangesNothing(t *testing.T) {
	for _, flags := range [][]string{nil, {"--dwarf-5"}} {
		program, twin := build(t, "g++ -O2 -g"), build(t, "g++ -O2 -g")
		want := locateText(t, program)
		shared := filepath.Join(t.TempDir(), "shared")
		run(t, "", "dwz", append(flags, "-m", shared, program, twin)...)
		if reflect.DeepEqual(want, locateText(t, program)) {
			t.Fatal("dwz moved no names")
		}
		info := New(debugSections(t, program).prefix, debugSections(t, shared).prefix)
		if diff := cmp.Diff(want, locateAll(info, textAddresses(t, program))); diff != "" {
			t.Errorf("dwz %v (-before +after):\n%s", flags, diff)
		}
	}
}

func TestLaterUnitsAreNotAskedFor(t *testing.T) {
	libc := libcDebugFile(t)
	sections, asked := debugSections(t, libc), map[string]int{}
	info := New(func(name string, size int) []byte {
		asked[name] = max(asked[name], size)
		return sections.prefix(name, size)
	}, nil)
	symbols, err := openELF(t, libc).Symbols()
	if err != nil {
		t.Fatal(err)
	}
	start := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "__libc_start_call_main" })]
	if got := info.Locate(start.Value); len(got) != 1 || got[0].Name != start.Name {
		t.Errorf("got %v, want %s", got, start.Name)
	}
	for _, name := range []string{".debug_info", ".debug_line"} {
		if asked[name] > len(sections[name])/10 {
			t.Errorf("asked for %d of the %d bytes of %s", asked[name], len(sections[name]), name)
		}
	}
}
