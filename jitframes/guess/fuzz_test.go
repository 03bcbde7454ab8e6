package guess_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/guess/guesstest"
)

// checkAnyCode requires that a step ends, and that a caller does not lie below its callee.
func checkAnyCode(t interface{ Errorf(string, ...any) }, code []byte, offset uint8, interrupted bool) {
	for _, arch := range target.Arches {
		var regs target.Registers
		for reg := range arch.PC {
			regs.Set(reg, cfa)
		}
		regs.Set(arch.PC, guesstest.CodeBase+target.Addr(offset))
		walk := guesstest.NewProcess(arch, code).Walk(regs, interrupted)
		if walk.Next(); walk.Caller() != nil && walk.Caller().SP < cfa {
			t.Errorf("% x at %d on %s: the caller's sp is %v", code, offset, arch.Name, walk.Caller().SP)
		}
	}
}

func TestAnyCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkAnyCode(t, rapid.SliceOf(rapid.Byte()).Draw(t, "code"), rapid.Uint8Range(0, 16).Draw(t, "offset"), rapid.Bool().Draw(t, "interrupted"))
	})
}

func FuzzGuess(f *testing.F) {
	f.Add([]byte("\x55\x48\x89\xe5\x53\xff\xd0\x5b\xc9\xc3"), uint8(7), false)
	f.Add([]byte("\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x20\x00\x3f\xd6\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6"), uint8(4), true)
	f.Fuzz(func(t *testing.T, code []byte, offset uint8, interrupted bool) {
		checkAnyCode(t, code, offset, interrupted)
	})
}
