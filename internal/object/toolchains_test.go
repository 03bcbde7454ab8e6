package object

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// locateFunctions gives the calls at each byte of the functions whose symbols have any of parts.
func (w workshop) locateFunctions(file *File, parts ...string) (answers [][]Location) {
	w.Helper()
	for symbol := range file.symbols("") {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(symbol.Name, part) }) {
			for addr := symbol.Addr; addr < symbol.Addr.Add(int64(symbol.Size)); addr++ {
				answers = append(answers, file.Locate(addr))
			}
		}
	}
	if answers == nil {
		w.Fatalf("no symbol has %q", parts)
	}
	return answers
}

func TestFoldedFunctionKeepsItsOwnLines(t *testing.T) {
	firstLine := map[string]int{"fill": 10, "drain_tank": 20}
	for _, compiler := range []string{
		"gcc -fno-ipa-icf -g", "gcc -fno-ipa-icf -gdwarf-4", "gcc -fno-ipa-icf -g -gsplit-dwarf",
		"clang-14 -g", "clang-14 -g -gsplit-dwarf", "clang-14 -gline-tables-only",
	} {
		for _, linker := range []string{"gold", "lld"} {
			for _, inputs := range []string{"twins.c", "part1.c part2.c"} {
				t.Run(compiler+" "+linker+" "+inputs, func(t *testing.T) {
					w := newWorkshop(t, "clang-14", "ld.gold", "ld.lld")
					w.sh(`for n in 1 2; do printf '#define PART %d\n#include "twins.c"\n' $n >part$n.c; done`,
						compiler+" -O2 -fno-asynchronous-unwind-tables -ffunction-sections -Wl,--icf=all -o twins -fuse-ld="+linker+" "+inputs)
					if w.address("twins", "fill") != w.address("twins", "drain_tank") {
						t.Fatal("nothing was folded")
					}
					terse := strings.Contains(compiler, "line-tables")
					for _, calls := range w.locateFunctions(w.open("twins"), "fill") {
						at := calls[0]
						if first, ok := firstLine[at.Function]; !ok || len(calls) != 1 || at.Line/10 != first/10 && (!terse || at.Line != 0) {
							t.Fatalf("got %+v", calls)
						}
						// lld leaves no trace of the second function in the unit of the first.
						if !at.Folded && (linker == "gold" || inputs == "twins.c") {
							t.Fatalf("%+v does not say that the code is shared", at)
						}
					}
				})
			}
		}
	}
}

// wantValve checks that some address is the call of abort that valve.cc marks.
func (w workshop) wantValve(file *File) {
	w.Helper()
	const want = "verify valve.cc:6; plant::(anonymous namespace)::Valve<int>::open valve.cc:13; "
	var seen []string
	for _, calls := range w.locateFunctions(file, "Valve") {
		text := ""
		for _, c := range calls {
			text += fmt.Sprintf("%s %s:%d%s%s; ", c.Function, filepath.Base(c.File), c.Line, c.Nearest, map[bool]string{true: " folded"}[c.Folded])
		}
		seen = append(seen, text)
	}
	if !slices.Contains(seen, want) {
		w.Errorf("got %q, want %q", slices.Compact(seen), want)
	}
}

func TestLineTablesOnly(t *testing.T) {
	for _, compiler := range []string{"g++ -g1", "clang++-14 -gline-tables-only", "clang++-14 -g -gsplit-dwarf -fsplit-dwarf-inlining"} {
		t.Run(compiler, func(t *testing.T) {
			w := newWorkshop(t, "g++", "clang++-14")
			w.sh(compiler+" -O2 -o valve valve.cc", "rm -f *.dwo")
			w.wantValve(w.open("valve"))
		})
	}
}

func TestSplitDWARF(t *testing.T) {
	const second = "echo 'int other(int n) { return n + 1; }' >other.cc; "
	for name, move := range map[string]string{
		"in place":   "mv valve out",
		"moved":      "mv valve *.dwo out",
		"package":    "$DWP -o out/valve.dwp other.dwo valve.dwo; mv valve out; rm *.dwo",
		"debug file": "$DWP -o out/valve.debug.dwp other.dwo valve.dwo; rm *.dwo; mv valve out; cd out; objcopy --only-keep-debug valve valve.debug; objcopy -g --add-gnu-debuglink=valve.debug valve",
	} {
		for _, compiler := range []string{
			"g++ -gdwarf-4", "g++ -gdwarf-5", "g++ -gdwarf-5 -fdebug-types-section", "g++ -gdwarf-5 -gz",
			"clang++-14 -gdwarf-4", "clang++-14 -gdwarf-5",
		} {
			packer := "llvm-dwp-14"
			if strings.HasPrefix(compiler, "g++") && strings.Contains(move, "$DWP") {
				if packer = "dwp"; !strings.HasSuffix(compiler, "4") {
					continue // neither tool here packs gcc's version 5
				}
			}
			t.Run(name+" "+compiler, func(t *testing.T) {
				w := newWorkshop(t, "g++", "clang++-14", packer)
				w.sh(second+compiler+" -gsplit-dwarf -O2 -c other.cc valve.cc", "gcc -o valve other.o valve.o; mkdir out; DWP="+packer, move)
				file := w.open("out/valve")
				w.wantValve(file)
				w.check(file.DebugErr())
			})
		}
	}
}

func TestSkeletonAloneGivesNoLine(t *testing.T) {
	for reason, spoil := range map[string]string{
		"neither is on this machine": "rm valve.dwo",
		"is of another build":        "g++ -g -gsplit-dwarf -O2 -Dverify=check -c valve.cc",
	} {
		w := newWorkshop(t, "g++")
		w.sh("g++ -g -gsplit-dwarf -O2 -c valve.cc; gcc -o valve valve.o", spoil)
		file := w.open("valve")
		for _, calls := range w.locateFunctions(file, "Valve") {
			if at := calls[0]; len(calls) != 1 || !strings.Contains(at.Function, "::open(") || at.Line != 0 || at.Nearest == "" {
				t.Fatalf("got %+v", calls)
			}
		}
		if err := file.DebugErr(); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got error %v, want %q", err, reason)
		}
	}
}

func TestStandardSupplement(t *testing.T) {
	w := newWorkshop(t, "dwz")
	addr := w.split("")
	w.sh("cp full twin; dwz --dwarf-5 -m shared -M shared full twin")
	file := w.open("full")
	w.wantHidden(file.Locate(addr))
	w.check(file.DebugErr())
	if file.debug.supplement == nil {
		t.Error("the supplement was not used")
	}

	w.sh("rm shared; gcc -g -Dhidden=other -o a program.c; cp a b; dwz --dwarf-5 -m shared -M shared a b")
	file = w.open("full")
	w.wantHidden(file.Locate(addr)) // by its symbol
	if err := file.DebugErr(); err == nil || !strings.Contains(err.Error(), "another build") {
		t.Errorf("got error %v", err)
	}
}

func TestRustUnderscores(t *testing.T) {
	for raw, want := range map[string]string{
		"_ZN4tank6_drain17h0123456789abcdefE":                              "tank::_drain",
		"_ZN5_tank7__drain1_17h0123456789abcdefE.llvm.42":                  "_tank::__drain::_",
		"_ZN4tank5drain28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE": "tank::drain::{{closure}}",
		"_RNvCs1234_4tank6__drain":                                         "tank::_drain",
		"_ZN4tank6_drain17h0000000000000000E":                              "tank::_drain::h0000000000000000",
		"_ZN4tank6_drainEv":                                                "tank::_drain()",
	} {
		if got := Demangle(raw); got != want {
			t.Errorf("%s: got %q, want %q", raw, got, want)
		}
	}
}
