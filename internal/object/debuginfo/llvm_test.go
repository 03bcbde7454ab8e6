package debuginfo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A plainCall is what llvm-symbolizer and Locate can be compared by.
type plainCall struct {
	FunctionName, FileName string
	Line                   int
}

func askLLVM(t *testing.T, program string, addrs []uint64) [][]plainCall {
	var input strings.Builder
	for _, addr := range addrs {
		fmt.Fprintf(&input, "%#x\n", addr)
	}
	// With short names, it answers from DWARF and not from the symbol table.
	output := run(t, input.String(), "llvm-symbolizer-14", "--output-style=JSON", "--functions=short", "--no-demangle", "--obj", program)
	var answers [][]plainCall
	for line := range bytes.Lines(output) {
		var answer struct{ Symbol []plainCall }
		if err := json.Unmarshal(line, &answer); err != nil {
			t.Fatal(err)
		}
		calls := answer.Symbol
		for i, c := range calls {
			if c.Line == 0 { // it keeps the file of the row before
				calls[i].FileName = ""
			}
			calls[i].FileName = withoutRepeatedDirectory(calls[i].FileName)
		}
		if len(calls) == 1 && calls[0] == (plainCall{}) {
			calls = nil
		}
		answers = append(answers, calls)
	}
	return answers
}

// withoutRepeatedDirectory mends "./io/./io/read.c": version 14 joins a relative
// compilation directory to itself.
func withoutRepeatedDirectory(file string) string {
	directory, _ := path.Split(file)
	if half := len(directory) / 2; directory[:half] == directory[half:] {
		return file[half:]
	}
	return file
}

// plainCalls drops the scopes before the names in want, which have none.
func plainCalls(locations []Location, want []plainCall) (calls []plainCall) {
	for i, l := range locations {
		if i < len(want) && strings.HasSuffix(l.Name, "::"+want[i].FunctionName) {
			l.Name = want[i].FunctionName
		}
		calls = append(calls, plainCall{l.Name, l.File, l.Line})
	}
	return calls
}

func compareWithLLVM(t *testing.T, program string, addrs []uint64) {
	info := New(debugSections(t, program).prefix, nil)
	known, wrong := 0, 0
	for i, want := range askLLVM(t, program, addrs) {
		got := plainCalls(info.Locate(addrs[i]), want)
		if got != nil {
			known++
		}
		if diff := cmp.Diff(want, got); diff != "" {
			if wrong++; wrong <= 3 {
				t.Errorf("%#x (-llvm +ours):\n%s", addrs[i], diff)
			}
		}
	}
	if known == 0 || wrong > 0 {
		t.Errorf("of %d addresses, %d are known and %d differ", len(addrs), known, wrong)
	}
}

func TestLibcAgreesWithLLVM(t *testing.T) {
	libc := libcDebugFile(t)
	text := openELF(t, libc).Section(".text")
	random := rand.New(rand.NewPCG(1, 1))
	addrs := make([]uint64, 10_000)
	for i := range addrs {
		addrs[i] = text.Addr + random.Uint64N(text.Size)
	}
	compareWithLLVM(t, libc, addrs)
}

func TestCompilersAgreeWithLLVM(t *testing.T) {
	for _, compiler := range []string{"g++", "clang++-14"} {
		for _, flags := range []string{
			"-O2 -gdwarf-2", "-O2 -gdwarf-3", "-O2 -gdwarf-4", "-O2 -gdwarf-5",
			"-O0 -g", "-O2 -g1", "-O2 -gdwarf-5 -gdwarf64", "-O2 -g -fdebug-types-section",
		} {
			t.Run(compiler+" "+flags, func(t *testing.T) {
				// At a fixed address the program is clear of the discarded
				// function, which llvm-symbolizer takes for live.
				program := build(t, compiler+" -no-pie "+flags)
				compareWithLLVM(t, program, textAddresses(t, program))
			})
		}
	}
}
