// Package limits tests large and malformed input under a cap on memory.
package limits

import (
	"bytes"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A wordCounter counts a word in what is written to it.
type wordCounter struct {
	word, tail []byte
	count      int
}

func (t *wordCounter) Write(p []byte) (int, error) {
	text := append(t.tail, p...)
	t.count += bytes.Count(text, t.word)
	t.tail = append(t.tail[:0], text[max(len(text)-len(t.word)+1, 0):]...)
	return len(p), nil
}

func TestLargeProcessesUnderACap(t *testing.T) {
	for name, arguments := range map[string]string{"2,000 threads": "2000 500", "one stack in a large core": "1 1000000 2"} {
		t.Run(name, func(t *testing.T) {
			c := newCappedDir(t)
			harness.RequirePlugin(t)
			c.sh("gcc -O1 -g -pthread -o crowd $PROGRAMS/crowd.c")
			count := func(flag, word, errors string, args ...string) {
				pings := wordCounter{word: []byte(word)}
				if c.capped(flag, &pings, 0, errors, args...); pings.count != 500_000 {
					t.Errorf("%s shows %d calls of ping", args, pings.count)
				}
			}
			const inText, inJSON = " in ping () at ", `"function":"ping"`
			pid, dump := c.start("./crowd " + arguments)
			count("-v", inText, `\A\z`, harness.CommandPath, "pid", pid, "--full")
			dump("dump")
			count("-v", inJSON, `\A\z`, harness.CommandPath, "core", "dump", "--json")
			count("-d", inJSON, "", harness.GDBPath, "-nx", "-batch", "-iex", "source "+harness.PluginPath, "-ex", "jitbt bt --all --json", "crowd", "dump")
		})
	}
}

func TestEndlessStackUnderACap(t *testing.T) {
	c := newCappedDir(t)
	// Its table says that main was called from the same place, without a read of the stack.
	c.write("endless.c", []byte(`int main(void) {
  __asm__ volatile(".cfi_def_cfa rsp, 8; .cfi_register rip, rbx; .cfi_same_value rbx;"
                   "lea 2f(%%rip), %%rbx;"
                   "syscall; 1: mov $34, %%eax; syscall; 2: jmp 1b" :: "a"(1), "D"(1), "S"("\n"), "d"(1) : "rbx");
}`))
	c.sh("gcc -O1 -o endless endless.c")
	_, dump := c.start("./endless")
	dump("dump")
	var out strings.Builder
	if c.capped("-v", &out, 1, `\A\z`, harness.CommandPath, "core", "dump"); !strings.Contains(out.String(), "Backtrace stopped: there is not enough memory under ulimit -v") {
		t.Error(harness.Abridge(out.String()))
	}
}
