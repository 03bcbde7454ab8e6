package why

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/backtrace"
	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
)

// checkFault wants the signal and the address that crash.c has printed, and a mark on victim alone.
func checkFault(t *testing.T, found document, want string) {
	t.Helper()
	var got string
	var marked []string
	if fault := found.Fault; fault != nil {
		got = fault.Name + " " + strings.Replace(fault.Address, fault.PC, "pc", 1)
	}
	for _, thread := range found.Threads {
		for _, f := range thread.Frames {
			if f.Faulted {
				marked = append(marked, fmt.Sprint(thread.ID, " ", f.PC, " ", f.Function))
			}
		}
	}
	if got, want = strings.TrimSpace(got), strings.TrimSpace(want); got != want {
		t.Fatalf("the fault is %q, want %q", got, want)
	}
	if want == "" && marked != nil || want != "" && (len(marked) != 1 || marked[0] != fmt.Sprint(found.Fault.Thread, " ", found.Fault.PC, " victim")) {
		t.Fatalf("the marked frames are %q, for %+v", marked, found.Fault)
	}
}

// checkText is checkFault for a text in which the fault has an address.
func checkText(t *testing.T, text, want string) {
	t.Helper()
	name, address, _ := strings.Cut(strings.TrimSpace(want), " ")
	heading := `(?m)^First fault: ` + name + `, [a-z ]+, at address ` + address + `, in thread \d+$`
	if !regexp.MustCompile(heading+`(?s:.*)^#\d+ .* in victim \(\).* <- faulted here$`).MatchString(text) || strings.Count(text, "faulted here") != 1 {
		t.Fatalf("want %s in victim, got:\n%s", want, text)
	}
}

// Each case is the arguments of crash.c.
var faultCases = []string{
	"write plain", "write info", "write raise", "write return", "write nested", "read plain", "constant plain",
	"truncated info", "illegal plain", "illegal info", "sent plain", "timer plain", "timer info", "paging plain",
}

func TestFaults(t *testing.T) {
	program := compile(t, "gcc", "crash.c")
	onEach(t, func(t *testing.T, name string) {
		core, want := crash(t, append([]string{program}, strings.Fields(name)...)...)
		checkFault(t, parse(t, jitbt(t, "core", "--json", core)), want)
	}, append(faultCases, "truncated plain", "truncated raise", "divide plain", "wild plain", "wild info")...)

	t.Run("no handler", func(t *testing.T) {
		core, _ := crash(t, program, "write", "none")
		checkFault(t, parse(t, jitbt(t, "core", "--json", core)), "")
	})
}

func TestFaultsOnARM64(t *testing.T) {
	program := compile(t, "aarch64-linux-gnu-gcc", "crash.c", "-static")
	onEach(t, func(t *testing.T, name string) {
		// The limit keeps qemu's own core, which the kernel writes afterwards, small.
		core, want := crash(t, append([]string{"prlimit", "--core=90000000", "qemu-aarch64", "-cpu", "cortex-a72", "-s", "1048576", program}, strings.Fields(name)...)...)
		checkFault(t, parse(t, jitbt(t, "core", "--json", "--exe", program, core)), want)
	}, faultCases...)
}

func TestGDBFaultInEveryView(t *testing.T) {
	program := compile(t, "gcc", "crash.c")
	for _, how := range []string{"plain", "return"} {
		core, want := crash(t, program, "write", how)
		checkText(t, jitbt(t, "core", core), want)
		shown := gdb(t, []string{program, core}, "jitbt bt", "jitbt bt --json")
		checkText(t, shown[0], want)
		checkFault(t, parse(t, shown[1]), want)

		report, err := backtrace.ReadCore(core, backtrace.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if fault := report.Fault(); fault == nil || fmt.Sprintf("SIGSEGV %#x\n", fault.Address) != want || fault.Signal != 11 {
			t.Errorf("the Go API has %+v, want %s", fault, want)
		}
		for frame := range report.Threads()[0].Frames() {
			if frame.Faulted != (frame.Function == "victim") {
				t.Errorf("the Go API has %+v", frame)
			}
		}
	}

	shown := gdb(t, []string{program}, "handle SIGSEGV nostop pass", "run read plain", "jitbt bt")
	checkText(t, shown[2], "SIGSEGV 0x1238")

	hung := start(t, program, "write", "wait")
	hung.lines.Scan()
	want := hung.lines.Text()
	hung.lines.Scan()
	checkFault(t, parse(t, jitbt(t, "pid", "--json", hung.pid)), want)
}

func victim(t *testing.T) string { return compile(t, "gcc", "victim.c", "-shared", "-fPIC") }

func checkRuntimeFault(t *testing.T, fatal string, args ...string) {
	core, _ := crash(t, args...)
	// A thread that the crash has caught as it started may not be complete.
	out, _ := exec.Command(harness.CommandPath, "core", "--json", core).Output()
	found := parse(t, string(out))
	if checkFault(t, found, "SIGSEGV 0x1238"); found.Signal.Name != fatal || found.Error != nil {
		t.Errorf("the process ended by %+v, with %+v", found.Signal, found.Error)
	}
}

func faultInJava(t *testing.T, major string) {
	classes := t.TempDir()
	output(t, sampler.JDK(major)+"/bin/javac", "-J-XX:TieredStopAtLevel=1", "-d", classes, harness.Program("Victim.java"))
	checkRuntimeFault(t, "SIGABRT", sampler.JDK(major)+"/bin/java", "-Xmx16m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:CompressedClassSpaceSize=16m",
		"-XX:ReservedCodeCacheSize=16m", "-cp", classes, "Victim", victim(t))
}

func faultInNode(t *testing.T, major string) {
	checkRuntimeFault(t, "SIGSEGV", harness.RequireNode(t, major), "--abort-on-uncaught-exception", "-e",
		"try { null.x } catch { process.dlopen(module, "+strconv.Quote(victim(t))+") }")
}

func TestFaultInJava(t *testing.T)         { faultInJava(t, "17") }
func TestVersionsFaultInJava(t *testing.T) { onEach(t, faultInJava, "21", "25") }
func TestFaultInNode(t *testing.T)         { faultInNode(t, "20") }
func TestVersionsFaultInNode(t *testing.T) { onEach(t, faultInNode, "22", "24", "26") }

func TestFaultInPython(t *testing.T) {
	checkRuntimeFault(t, "SIGSEGV", sampler.DebianPython, "-X", "faulthandler", "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1]).victim()", victim(t))
}
