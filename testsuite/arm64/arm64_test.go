// Package arm64 tests arm64 programs, under qemu-user.
package arm64

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

// Scripts run by runARM64Scripts see $ARMCC and $SYSROOT, and have these commands:
//
//	qemu [-cpu MODEL] PROGRAM ARG...
//		Start the program under qemu-aarch64, stopped at its first instruction, and
//		connect gdb-multiarch with the plugin. send, stack, chain and allstacks talk to it.
//	qemucore CORE PROGRAM ARG...
//		Run the program until it crashes, and give qemu's core this name.
//	corechain CORE PROGRAM NAME...
//		Like chain, for the first thread of a core. With the program stripped, the
//		stack must have the same addresses.
//	armgdb ARG...
//		Start gdb-multiarch with the plugin and the sysroot, as for a core.
//	armsteps
//		Step to the end of the current function, one instruction at a time. At each,
//		bt and jitbt bt must have the return addresses of the calls that were seen to
//		run, and the caller its registers at the call, as far as they are recovered.
func TestARM64(t *testing.T) { runARM64Scripts(t, "native") }

func TestARM64Cores(t *testing.T) {
	const noCFI = " -fno-asynchronous-unwind-tables -fno-unwind-tables"
	for name, flags := range map[string]string{
		"pie":          "-O2 -mbranch-protection=standard",
		"static":       "-O0 -static -mbranch-protection=pac-ret+leaf+b-key",
		"frame_record": "-O2 -no-pie -mbranch-protection=standard" + noCFI,
		"bare":         "-O1 -fomit-frame-pointer" + noCFI,
	} {
		t.Run(name, func(t *testing.T) { runARM64Scripts(t, "cores", "FLAGS="+flags) })
	}
}

// The scripts in testdata/generated see $EXAMPLE, as on x86-64.
func TestARM64Generated(t *testing.T) {
	runARM64Scripts(t, "generated", "EXAMPLE="+filepath.Join(harness.Root, "examples/tinyjit"))
}

func runARM64Scripts(t *testing.T, topic string, vars ...string) {
	skip.Without(t, armCompiler, "qemu-aarch64", "gdb-multiarch")
	harness.Run(t, topic, append(vars, "ARMCC="+armCompiler, "SYSROOT="+armSysroot)...)
}

func init() {
	harness.Commands["qemu"] = qemu
	harness.Commands["qemucore"] = qemuCore
	harness.Commands["corechain"] = coreChain
	harness.Commands["armgdb"] = armGDB
	harness.Commands["armsteps"] = armSteps
}

const (
	armCompiler = "aarch64-linux-gnu-gcc"
	armSysroot  = "/usr/aarch64-linux-gnu"
	// gdb cannot pass a signal frame that has qemu's SVE registers. qemu's own way
	// of signing is much quicker than the architecture's.
	armCPU = "max,sve=off,sme=off,pauth-impdef=on"
)

// emulated returns the command that runs a program under qemu, whose core may have coreBlocks.
func emulated(s *harness.Script, coreBlocks string, args ...string) *exec.Cmd {
	const stackSize = "4194304"
	if args[0] != "-cpu" {
		args = append([]string{"-cpu", armCPU}, args...)
	}
	// A fixed seed gives the same keys, and so the same signatures, each time.
	shell := []string{"-c", `ulimit -c $0 && exec qemu-aarch64 "$@"`, coreBlocks, "-seed", "1", "-s", stackSize, "-L", armSysroot}
	cmd := exec.Command("bash", append(shell, args...)...)
	cmd.Dir, cmd.Env = s.MkAbs("."), []string{"PATH=" + s.Getenv("PATH")}
	return cmd
}

func qemu(s *harness.Script, args []string) {
	s.Usage(len(args) > 0, "qemu [-cpu MODEL] PROGRAM ARG...")
	program := args[0]
	if program == "-cpu" {
		program = args[2]
	}
	// The path of a socket must be short.
	folder, err := os.MkdirTemp(harness.ScratchDir, "")
	s.Check(err)
	socket := filepath.Join(folder, "stub")
	cmd := emulated(s, "0", args...)
	cmd.Env = append(cmd.Env, "QEMU_GDB="+socket)
	s.Check(cmd.Start())
	s.Defer(func() {
		cmd.Process.Kill()
		cmd.Wait()
	})
	s.WaitFor("qemu to listen", func() bool {
		const listening = `00010000 \S+ \S+ +\d+ ` // the flags, then type, state and inode
		return regexp.MustCompile(listening + regexp.QuoteMeta(socket)).MatchString(s.ReadFile("/proc/net/unix"))
	})
	armGDB(s, []string{program, "-ex", "target remote " + socket})
}

func armGDB(s *harness.Script, args []string) {
	args = append([]string{"-iex", "set sysroot " + armSysroot}, args...)
	s.GDB = harness.StartSession(s, s.Defer, harness.Launch{Path: "gdb-multiarch", Dir: s.MkAbs("."), Args: args})
	s.GDB.Code = []harness.CodeRange{{Start: 1 << 16, End: 1 << 48}} // qemu does not say what is executable
	s.Live = s.GDB
	io.WriteString(s.Stdout(), s.GDB.Banner)
}

func qemuCore(s *harness.Script, args []string) {
	s.Usage(len(args) > 1, "qemucore CORE PROGRAM ARG...")
	harness.CoreLimit(s.T)
	// This is in the way of the kernel's core of qemu itself.
	s.Check(os.MkdirAll(s.MkAbs("core"), 0o777))
	output, _ := emulated(s, "hard", args[1:]...).CombinedOutput()
	cores, _ := filepath.Glob(s.MkAbs("qemu_*.core"))
	if len(cores) != 1 {
		s.Fatalf("want one core, found %q after:\n%s", cores, output)
	}
	s.Check(os.Rename(cores[0], s.MkAbs(args[0])))
}

func coreChain(s *harness.Script, args []string) {
	s.Usage(len(args) > 2, "corechain CORE PROGRAM NAME...")
	framesWith := func(program string) []harness.Frame {
		out, _ := s.RunJitbt(0, []string{"core", args[0], "--exe", program, "--sysroot", armSysroot, "--json"})
		return harness.Without(harness.ParseJSON(s, out)[0].Frames, func(f harness.Frame) bool { return f.Inlined })
	}
	named := framesWith(args[1])
	s.CheckChain(named, args[2:])
	s.Check(s.Exec("aarch64-linux-gnu-strip", "-o", "stripped", args[1]))
	if stripped := framesWith("stripped"); !slices.EqualFunc(stripped, named, harness.SameCall) {
		s.Fatalf("stripped, the stack is\n%sand not\n%s", harness.ListFrames(stripped), harness.ListFrames(named))
	}
}

var armRegister = regexp.MustCompile(`(?m)^\w+ +0x\w+`)

func armSteps(s *harness.Script, _ []string) {
	g := s.GDB
	g.Run("set backtrace past-main")
	registers := func(level int) []string {
		return armRegister.FindAllString(g.Run(fmt.Sprintf("frame apply level %d -q %s", level, harness.ShowARMRegisters)), -1)
	}
	want, atCall := harness.ReturnAddresses(s.CompleteStack()), [][]string{registers(0)}
	for depth := len(want); ; {
		instruction := g.Expect("x/i $pc", `(0x\w+).*:\t(\w+).*`)
		for view, frames := range map[string][]harness.Frame{"jitbt bt": s.CompleteStack(), "bt": g.Backtrace("bt").Frames} {
			if got := harness.ReturnAddresses(frames); !slices.Equal(got, want) {
				s.Fatalf("at %s, %s has the return addresses %v, want %v", instruction[0], view, got, want)
			}
		}
		got := registers(1)
		if len(got) == 0 || slices.ContainsFunc(got, func(value string) bool { return !slices.Contains(atCall[0], value) }) {
			s.Fatalf("at %s, the caller has %q, want %q", instruction[0], got, atCall[0])
		}
		switch mnemonic := instruction[2]; {
		case mnemonic == "bl" || strings.HasPrefix(mnemonic, "blr"):
			want, atCall = slices.Insert(want, 0, harness.ParseAddress(instruction[1])+4), slices.Insert(atCall, 0, registers(0))
		case strings.HasPrefix(mnemonic, "ret"):
			if want, atCall = want[1:], atCall[1:]; len(want) < depth {
				return
			}
		}
		g.Run("stepi")
	}
}
