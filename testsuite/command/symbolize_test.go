package command

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// answers runs a symbolizer that prints a JSON value for each address.
func answers[T any](t *testing.T, addresses []string, name string, args ...string) []T {
	cmd := exec.Command(name, args...)
	cmd.Env = []string{} // no debuginfod
	cmd.Stdin = strings.NewReader(strings.Join(addresses, "\n") + "\n")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	all := make([]T, len(addresses))
	decoder := json.NewDecoder(bytes.NewReader(out))
	for i := range all {
		if err := decoder.Decode(&all[i]); err != nil {
			t.Fatalf("%s at %s: %v", name, addresses[i], err)
		}
	}
	return all
}

type sourceCall struct {
	Function, File string
	Line           int
}

type llvmCall struct {
	FunctionName, FileName string
	Line                   int
}

// agreesWithLLVM allows two differences. Where DWARF has no name jitbt takes the symbol
// table's, and it does not repeat a relative compilation folder, as llvm 14 does (./io/./io/read.c).
func agreesWithLLVM(ours sourceCall, theirs llvmCall) bool {
	sameName := theirs.FunctionName == "" || ours.Function == theirs.FunctionName
	sameFile := theirs.Line == 0 || strings.HasSuffix(path.Clean(theirs.FileName), path.Clean(ours.File))
	return sameName && sameFile && ours.Line == theirs.Line
}

func TestSymbolizeAgreesWithLLVM(t *testing.T) {
	t.Parallel()
	const libc, llvm, count = "/lib/x86_64-linux-gnu/libc.so.6", "llvm-symbolizer-14", 10_000
	skip.Without(t, harness.CommandPath, llvm)
	file, err := elf.Open(libc)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text := file.Section(".text")
	addresses := make([]string, count)
	for i := range addresses {
		addresses[i] = harness.Address(text.Addr + text.Size*uint64(i)/count).String()
	}

	ours := answers[struct{ Frames []sourceCall }](t, addresses, harness.CommandPath, "symbolize", "--json", "--exe", libc)
	// Short names are DWARF's. The others are whichever alias the symbol table has last.
	theirs := answers[struct{ Symbol []llvmCall }](t, addresses, llvm, "--output-style=JSON", "--functions=short", "--obj", libc)
	located := 0
	var differences []string
	for i := range addresses {
		if theirs[i].Symbol[0].Line != 0 {
			located++
		}
		if !slices.EqualFunc(ours[i].Frames, theirs[i].Symbol, agreesWithLLVM) {
			differences = append(differences, fmt.Sprintf("%s: %+v, llvm has %v", addresses[i], ours[i].Frames, theirs[i].Symbol))
		}
	}
	if located < count/2 {
		skip.Missing(t, "libc6-dbg")
	}
	if len(differences) > 0 {
		t.Errorf("%d addresses differ:\n%s", len(differences), harness.Abridge(strings.Join(differences, "\n")))
	}
}
