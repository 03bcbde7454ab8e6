package descriptor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

const chain = "[[frame]]\ncfa = 'fp + 16'\nsaved = { pc = -8, fp = -16 }\n"

func TestArchitecturesOfADescriptor(t *testing.T) {
	for text, want := range map[string]string{
		chain:                                  "x86-64 and arm64",
		"arch = ['arm64', 'x86-64']\n" + chain: "x86-64 and arm64",
		"arch = 'x86-64'\n" + chain:            "x86-64",
		chain + "arch = 'arm64'":               "arm64",
		chain + "keep = ['rbx']":               "x86-64",
		chain + "line = 'lr + x0 + x30'":       "arm64",
		// A name of the file's own keeps its meaning, though it is a register elsewhere.
		"let.lr = 'u64(fp + 8)'\nconst.x1 = 1\n" + chain + "line = 'lr'":                     "x86-64",
		chain + "arch = 'arm64'\nkeep = ['x19']\n" + chain + "arch = 'x86-64'\nline = 'rbx'": "x86-64 and arm64",
	} {
		d := parse(t, text)
		if d.Scope() != want {
			t.Errorf("%q is for %s, want %s", text, d.Scope(), want)
		}
		for _, arch := range target.Arches {
			space, runtime := attachOn(arch, d, nil)
			fits, notice := strings.Contains(want, arch.Name), runtime.Info().Unsupported
			refusal := fmt.Sprintf("toy.toml: not used, as it is for %s and the process is %s (toy.toml:", want, arch.Name)
			if (walker(space, runtime).Owner(codeBase) != nil) != fits || strings.HasPrefix(notice, refusal) == fits {
				t.Errorf("%q on %s: owns code: %v; notice: %q", text, arch.Name, !fits, notice)
			}
		}
	}
}

func TestWalksOnARM64(t *testing.T) {
	const (
		calls     = 0xd63f0000_d63f0000 // blr x0, twice
		signature = 0x2a << 48
		leaf      = "[[frame]]\nwhen = 'interrupted'\ncfa = 'sp'\ncaller.pc = 'lr'\nkeep = ['callee-saved']\n"
	)
	memory := words{
		0x1018: {calls}, 0x1df8: {calls},
		0x3000: {0x1040}, 0x3010: {0x3040, signature | 0x1020}, 0x3040: {0, signature | 0x1e00},
	}
	for text, want := range map[string]string{
		root + chain:        "0x1010 0x1020 0x1e00 <nil>",
		root + leaf + chain: "0x1010 0x101c 0x1020 0x1e00 <nil>",
		// The count goes on only if the step knows its caller by the address without a signature.
		"carry.n = 0\n[[frame]]\nwhen = 'n == 2'\noutermost = true\n" + chain + "caller.n = 'n + 1'": "0x1010 0x1020 0x1e00 <nil>",
		// lr is lost in a call, so it cannot give the same caller twice.
		"[[frame]]\ncfa = 'sp'\ncaller.pc = 'lr'\nkeep = ['callee-saved']": "0x1010 0x101c toy.toml:3: pc = lr: ",
		pop:                      `0x1010 toy.toml:1: the rule gives pc 0x1040 and sp 0x3008, which no call leads to, so it may be meant for x86-64`,
		"arch = 'arm64'\n" + pop: "0x1010 0x1040 ",
	} {
		space, runtime := attachOn(target.ARM64, parse(t, text), memory)
		var regs target.Registers
		regs.Set(target.XPC, 0x1010)
		regs.Set(target.XSP, 0x3000)
		regs.Set(target.X29, 0x3010)
		regs.Set(target.X30, signature|0x101c)
		walk, got := walker(space, runtime).Start(regs, true), ""
		for walk.Next() {
			got += fmt.Sprint(walk.Frame().PC, " ")
		}
		if got += fmt.Sprint(walk.Err()); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
