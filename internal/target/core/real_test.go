package core

import (
	"bytes"
	"debug/elf"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// crasher faults in its second thread, with known values in its registers.
const crasher = `
#include <pthread.h>
static const char text[3 * 4096] = {[8192] = 'o', 'k'};
static void *crash(void *unused) {
	__asm__ volatile("mov $12, %%r12; mov $15, %%r15; movb $0, 0x1234" : : "b"(text + 8192), "D"(1), "S"(2));
	return unused;
}
int main(void) {
	pthread_t thread;
	pthread_create(&thread, 0, crash, 0);
	return pthread_join(thread, 0);
}`

// dump builds crasher and runs a command that should leave a core beside it.
func dump(t *testing.T, command ...string) (core string, output []byte) {
	skip.Without(t, "gcc", command[0])
	t.Chdir(t.TempDir())
	write(t, "crasher.c", []byte(crasher))
	must(t, exec.Command("gcc", "-pthread", "-o", "crasher", "crasher.c").Run())
	output, _ = exec.Command(command[0], command[1:]...).CombinedOutput()
	if cores, _ := filepath.Glob("core*"); len(cores) > 0 {
		core = cores[0]
	}
	return core, output
}

func TestKernelCore(t *testing.T) {
	core, _ := dump(t, "sh", "-c", "ulimit -c unlimited; exec ./crasher")
	if core == "" {
		skip.Unable(t, "this machine keeps its cores elsewhere")
	}
	p := open(t, core, Options{})
	checkCrash(t, p)
	if len(p.Warnings()) > 0 {
		t.Errorf("warnings: %q", p.Warnings())
	}
}

func TestGcore(t *testing.T) {
	core, output := dump(t, "gdb", "-nx", "-batch", "-ex", "run", "-ex", "gcore core", "./crasher")
	if core == "" {
		t.Fatalf("gdb wrote no core:\n%s", output)
	}
	whole := open(t, core, Options{})
	checkCrash(t, whole)
	if len(whole.Warnings()) > 0 {
		t.Errorf("warnings: %q", whole.Warnings())
	}

	t.Run("cut before its list of files", func(t *testing.T) {
		end := bytes.LastIndex(whole.bytes(), encode(uint32(noteFile), []byte("CORE")))
		cut := open(t, write(t, "cut", whole.bytes()[:end]), Options{})
		checkCrash(t, cut)
		if diff := cmp.Diff(code(whole), code(cut)); diff != "" {
			t.Error(diff)
		}
	})
}

// code lists the executable mappings, with each file's base name.
func code(p *Process) []target.Mapping {
	mappings := slices.DeleteFunc(slices.Clone(p.mappings), func(m target.Mapping) bool { return !m.Executable })
	for i := range mappings {
		mappings[i].Path = filepath.Base(mappings[i].Path)
	}
	return mappings
}

func checkCrash(t *testing.T, p *Process) {
	t.Helper()
	if diff := cmp.Diff(&Signal{11, "SIGSEGV", "segmentation fault", 0x1234, true}, p.Signal()); diff != "" {
		t.Error(diff)
	}
	threads := p.Threads()
	if len(threads) != 2 || threads[1].ID != p.PID() || threads[1].Name != "crasher" || filepath.Base(p.Command()) != "crasher" {
		t.Fatalf("process %d (%q) has threads %+v", p.PID(), p.Command(), threads)
	}
	get := func(reg target.Reg) target.Addr {
		value, _ := threads[0].Regs.Get(reg)
		return value
	}
	for reg, want := range map[target.Reg]target.Addr{target.R12: 12, target.R15: 15, target.RDI: 1, target.RSI: 2} {
		if get(reg) != want {
			t.Errorf("%s is %v, want %v", p.Arch().Names[reg], get(reg), want)
		}
	}
	if got := read(p, get(target.RBX), 2); got != "ok" {
		t.Errorf("the constant reads as %q", got)
	}
	if got := read(p, get(target.FSBase), target.WordSize); got != string(encode(get(target.FSBase))) {
		t.Errorf("the thread pointer leads to %q, not to itself", got)
	}
	if !slices.ContainsFunc(code(p), func(m target.Mapping) bool { return m.Contains(get(target.RIP)) && m.Path == "crasher" }) {
		t.Errorf("the pc %v is not in the program's code: %+v", get(target.RIP), code(p))
	}
	if p.notes.vdso != 0 && read(p, p.notes.vdso, len(elf.ELFMAG)) != elf.ELFMAG {
		t.Errorf("there is no vDSO at %v", p.notes.vdso)
	}
}
