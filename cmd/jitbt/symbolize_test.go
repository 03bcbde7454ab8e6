package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/limits"
)

// library builds a file whose code starts at 0xa000, with a call inlined there.
func library(t *testing.T) string {
	t.Helper()
	const source = `#line 1 "/src/tiny.c"
static inline void poke(volatile int *p) { *p = 1; }
void outer(int *p) { poke(p); }
`
	path := filepath.Join(t.TempDir(), "tiny.so")
	gcc := exec.Command("gcc", "-O2", "-g", "-fcf-protection=none", "-shared", "-nostdlib", "-Wl,-Ttext=0xa000", "-o", path, "-xc", "-")
	gcc.Stdin = strings.NewReader(source)
	if output, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%s", err, output)
	}
	return path
}

func TestSymbolize(t *testing.T) {
	exe := library(t)
	const want = "0xa000 poke [inlined] at /src/tiny.c:1\n0xa000 outer at /src/tiny.c:2\n0x1 tiny.so+0x1\n"
	for _, stdin := range []string{"0xa000\n0x1\n", "\uFEFF0XA000\r\n\r\n  1", "a000 1\n"} {
		if stdout, stderr, status := jitbt(stdin, "symbolize", "--exe", exe); stdout != want || status != exitOK {
			t.Errorf("%q: status %d\n%s%s", stdin, status, stdout, stderr)
		}
	}

	wantJSON := fmt.Sprintf(`{"address":"0xa000","module":%q,"frames":[{"function":"poke","file":"/src/tiny.c","line":1,"inlined":true},`+
		`{"function":"outer","file":"/src/tiny.c","line":2}]}`+"\n", exe)
	if stdout, _, _ := jitbt("", "symbolize", "--json", "--exe", exe, "a000"); stdout != wantJSON {
		t.Errorf("got %swant %s", stdout, wantJSON)
	}

	for stdin, want := range map[string]string{
		"1\nmain\n": `line 2: "main" is not a hexadecimal address`,
		"1\n" + strings.Repeat(" ", limits.InputLine): "line 2 is longer than",
	} {
		stdout, stderr, status := jitbt(stdin, "symbolize", "--exe", exe)
		if stdout != "0x1 tiny.so+0x1\n" || !strings.Contains(stderr, want) || status != exitFailed {
			t.Errorf("status %d, stdout %q, stderr %q; want %q", status, stdout, stderr, want)
		}
	}
}

func TestSymbolizeAnswersBeforeInputEnds(t *testing.T) {
	args := []string{"symbolize", "--exe", library(t)}
	stdin, questions := io.Pipe()
	answers, stdout := io.Pipe()
	defer questions.Close()
	go func() {
		run(args, stdin, stdout, io.Discard)
		stdin.Close()
		stdout.Close()
	}()
	// The second line is not yet whole.
	io.WriteString(questions, "1\n2")
	if got, err := bufio.NewReader(answers).ReadString('\n'); got != "0x1 tiny.so+0x1\n" {
		t.Errorf("got %q (%v)", got, err)
	}
	go io.Copy(io.Discard, answers)
}
