package machine

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestFlagsAreReadWhereTheHeadersSay(t *testing.T) {
	for arch, test := range map[*target.Arch]struct {
		name, trampoline string
		zeroAndBorrow    uint64
	}{
		target.AMD64: {"x86_64", "\xb8\x0f\x00\x00\x00\x0f\x05", 0x41},
		target.ARM64: {"aarch64", arm64Code(0xd2801168, 0xd4000001), 1 << 30},
	} {
		program := filepath.Join(t.TempDir(), "offsets")
		run(t, test.name+"-linux-gnu-gcc", "-static", "-o", program, "testdata/offsets.c")
		var inRegisters, inContext int
		if _, err := fmt.Sscan(run(t, "qemu-"+test.name, program), &inRegisters, &inContext); err != nil {
			t.Fatal(err)
		}
		want := target.Flags{Known: target.AllFlags, Set: target.FlagZero | target.FlagBorrow}

		registers := binary.LittleEndian.AppendUint64(make([]byte, inRegisters), test.zeroAndBorrow)
		if got := arch.KernelRegisters(registers).Flags; got != want {
			t.Errorf("%s: a thread has %+v", arch.Name, got)
		}
		sp := simPC + target.Addr(len(test.trampoline))
		code := For(arch, load(simPC, binary.LittleEndian.AppendUint64(append([]byte(test.trampoline), make([]byte, inContext)...), test.zeroAndBorrow)).mem)
		if got := code.SignalFlags(simPC, sp); got != want {
			t.Errorf("%s: a signal's context has %+v", arch.Name, got)
		}
		if got := code.SignalFlags(sp, sp); got.Known != 0 {
			t.Errorf("%s: other code than a trampoline has %+v", arch.Name, got)
		}
	}
}
